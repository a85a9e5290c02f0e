import java.nio.file.Files;
import java.nio.file.Path;
import org.neo4j.server.CommunityBootstrapper;

/**
 * Runs Neo4j Community, and shuts it down for as long as the file "pause" is in its home folder. A benchmark swaps the
 * store meanwhile, and so gets an equal database for every contestant without losing the JVM's compiled code.
 */
public final class Pausable {
  private Pausable() {}

  public static void main(String[] args) throws Exception {
    Path home = Path.of(args[0].substring("--home-dir=".length()));
    Path pause = home.resolve("pause");
    Path paused = home.resolve("paused");
    Files.deleteIfExists(pause);
    while (true) {
      Files.deleteIfExists(paused);
      CommunityBootstrapper server = new CommunityBootstrapper();
      if (CommunityBootstrapper.start(server, args) != 0) {
        System.exit(1);
      }
      while (!Files.exists(pause)) {
        Thread.sleep(100);
      }
      server.stop();
      Files.createFile(paused);
      while (Files.exists(pause)) {
        Thread.sleep(20);
      }
    }
  }
}
