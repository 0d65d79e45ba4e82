// finding: ^Metaspace is full \(.* of 16M\): .*PluginLoaders.* pinned by ClassFlood\.plugins
// exhausted: metaspace
// options: -XX:MaxMetaspaceSize=16m

/** Truth: the classes that ClassFlood.plugins keeps fill Metaspace. The error was swallowed, so nothing wrote a dump. */
public class CaughtMetaspace {
    public static void main(String[] args) throws Exception {
        System.out.println("starting");
        Thread.sleep(1);
        try {
            ClassFlood.flood();
        } catch (OutOfMemoryError e) {
            System.out.println("ready");
        }
        Thread.sleep(600_000);
    }
}
