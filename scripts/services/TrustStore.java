import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;

/**
 * Turns the machine's bundle of certificate authorities into a trust store, so that a downloaded Java trusts just what
 * the machine trusts. The arguments are the bundle and the store. The keytool program would take one run for each.
 */
public final class TrustStore {
  private TrustStore() {}

  public static void main(String[] args) throws Exception {
    // Java reads the certificates in this type of store without a password.
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    try (InputStream bundle = Files.newInputStream(Path.of(args[0]))) {
      for (Certificate authority : CertificateFactory.getInstance("X.509").generateCertificates(bundle)) {
        store.setCertificateEntry("authority-" + store.size(), authority);
      }
    }
    try (OutputStream out = Files.newOutputStream(Path.of(args[1]))) {
      store.store(out, new char[0]);
    }
  }
}
