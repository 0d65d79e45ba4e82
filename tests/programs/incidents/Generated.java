// finding: Metaspace.* [\d,]+ Generated.ProxyLoaders have defined [\d,]+ classes.* like .*Proxy\d+.* held by Generated\.clients
// exhausted: metaspace
// dump: death
// hprof: yes
// options: -XX:MaxMetaspaceSize=16m -XX:+CrashOnOutOfMemoryError
import java.lang.reflect.Proxy;
import java.util.*;

/** Truth: each client is a proxy with a class and a loader of its own, and Generated.clients keeps them all. */
public class Generated {
    static class ProxyLoader extends ClassLoader {}

    static final List<Object> clients = new ArrayList<>();

    public static void main(String[] args) {
        Class<?>[] interfaces = {Runnable.class};
        while (true) clients.add(Proxy.newProxyInstance(new ProxyLoader(), interfaces, (proxy, method, arguments) -> null));
    }
}
