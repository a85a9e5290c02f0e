#!/usr/bin/env bash
# Builds a release archive in dist/ for each OS/ARCH, and their checksums. VERSION overrides what git describes.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
variable=github.com/cypherframe/cypherframe/cmd/cypherframe/internal/cli.version
rm -rf dist
for platform; do
	name=cypherframe-$version-${platform/\//-}
	mkdir -p "dist/$name/examples"
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -o "dist/$name/" \
		-ldflags "-s -w -X $variable=$version" ./cmd/cypherframe
	cp -r LICENSE README.md docs "dist/$name"
	cp -r examples/{demo,search,spring} "dist/$name/examples"
	if [[ $platform == windows/* ]]; then
		scripts/services.sh install python
		python=$(scripts/services.sh path python)
		(cd dist && "$python" -m zipfile -c "$name.zip" "$name")
	else
		tar -C dist -czf "dist/$name.tar.gz" "$name"
	fi
	rm -r "dist/$name"
done

checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256)
(cd dist && "${checksum[@]}" --binary cypherframe-* | tee SHA256SUMS)
