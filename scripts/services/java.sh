# shellcheck shell=bash disable=SC2154,SC2034  # cache and here come from services.sh, and the servers use java
# Java and Maven: the machine's own where they fit, and otherwise from conda-forge.

jdk_17=17.0.18 jdk_21=21.0.10 maven_version=3.9.16
maven_copy_goal=org.apache.maven.plugins:maven-dependency-plugin:3.7.0:copy-dependencies

# A test server's short life repays neither the optimising compiler nor the verification of its classes.
cheap_jvm=(-XX:TieredStopAtLevel=1 -XX:-UsePerfData -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote)

# java_major HOME prints the major version of a Java, from a file, which is much cheaper than running it.
java_major() {
	[[ -n $1 && -x $1/bin/java ]] || return 0
	sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release" 2>/dev/null || true
}

# java_home_on_path prints the folder of the Java on the PATH.
java_home_on_path() {
	local program
	program=$(command -v java) || return 0
	program=$(readlink -f "$program")
	if [ -f "${program%/bin/java}/release" ]; then
		echo "${program%/bin/java}"
	else
		# A version manager's stand-in has to be asked.
		java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p' || true
	fi
}

# java_install MIN MAX sets java_home and java to a Java with a version in that range.
java_install() {
	local major version=$jdk_21
	[ "$2" -ge 21 ] || version=$jdk_17
	for java_home in "${JAVA_HOME:-}" "$(java_home_on_path)" /usr/lib/jvm/* \
		/Library/Java/JavaVirtualMachines/*/Contents/Home; do
		java=$java_home/bin/java
		major=$(java_major "$java_home")
		if [ "${major:-0}" -ge "$1" ] && [ "$major" -le "$2" ]; then return; fi
	done
	conda_install "$cache/openjdk-$version" "openjdk=$version"
	java_home=$cache/openjdk-$version/lib/jvm
	java=$java_home/bin/java
}

# maven FOLDER ARGUMENT... runs Maven in a folder. It follows java_install.
maven() (
	cd "$1" || exit
	shift
	local program=(mvn) options=-XX:TieredStopAtLevel=1
	if ! on_path mvn; then
		# Its only dependency is a Java, and we have one.
		conda_install "$cache/maven-$maven_version" --no-deps "maven=$maven_version"
		program=("$cache/maven-$maven_version/bin/mvn" "-Dmaven.repo.local=$cache/maven-repository")
	fi
	# The machine's default Java is the one that its owner has set up for the network.
	local runtime=${JAVA_HOME:-$(java_home_on_path)}
	[ -n "$runtime" ] || runtime=$java_home
	find_ca_bundle
	if [[ $runtime == "$cache"/* && -n $ca_bundle ]]; then
		"$runtime/bin/java" "$options" "$here/services/TrustStore.java" "$ca_bundle" trusted.jks
		options+=" -Djavax.net.ssl.trustStore=trusted.jks"
	fi
	JAVA_HOME=$runtime MAVEN_OPTS="$options ${MAVEN_OPTS:-}" "${program[@]}" --batch-mode --quiet "$@" >&2
	rm -f trusted.jks
)

# dependency GROUP ARTIFACT VERSION [XML] prints an element of a Maven project.
dependency() {
	echo "<dependency><groupId>$1</groupId><artifactId>$2</artifactId><version>$3</version>${4:-}</dependency>"
}

# maven_jars FOLDER DEPENDENCY... fills a folder with all the jars that the dependencies need to run.
maven_jars() {
	local folder=$1
	shift
	[ -d "$folder" ] && return
	echo "Downloading ${folder##*/} with Maven, once." >&2
	mkdir -p "$folder.part"
	cat >"$folder.part/pom.xml" <<POM
<project>
<modelVersion>4.0.0</modelVersion><groupId>local</groupId><artifactId>jars</artifactId><version>1</version>
<dependencies>$*</dependencies>
</project>
POM
	maven "$folder.part" "$maven_copy_goal" -DoutputDirectory=. -DincludeScope=runtime
	mv "$folder.part" "$folder"
}
