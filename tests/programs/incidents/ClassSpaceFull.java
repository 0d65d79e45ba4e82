// finding: ^The compressed class space is full \(\S+ of (4|16)M\): .*PluginLoaders.* pinned by ClassFlood\.plugins
// hprof-finding: ^Metaspace ran out: .*PluginLoaders.* pinned by ClassFlood\.plugins
// exhausted: metaspace
// dump: death
// options: -XX:CompressedClassSpaceSize=4m -Xshare:off -XX:+CrashOnOutOfMemoryError
// hprof: yes

/** Truth: the classes that ClassFlood.plugins keeps fill the compressed class space. The heap has room. */
public class ClassSpaceFull {
    public static void main(String[] args) throws Exception { ClassFlood.flood(); }
}
