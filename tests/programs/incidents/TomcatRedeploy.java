// finding: ^3 stopped ParallelWebappClassLoaders of /shop .*pinned by ApplicationShutdownHooks\.hooks
// keys: <Enter>
// screen: static hooks
// screen: Thread "shop-cleanup"
// screen: contextClassLoader
// hprof: yes
// jars: tomcat10-embed-core tomcat10-annotations-api
// jdks: 11 17 21 25
import jakarta.servlet.*;
import java.nio.file.*;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Truth: /shop adds a shutdown hook each time that it starts, which pins the loaders of its 3 earlier lives. */
public class TomcatRedeploy {
    public static class Startup implements ServletContextListener {
        @Override
        public void contextInitialized(ServletContextEvent event) {
            Runtime.getRuntime().addShutdownHook(new Thread("shop-cleanup"));
        }
    }

    public static void main(String[] args) throws Exception {
        String file = Startup.class.getName() + ".class";
        Path classes = Files.createDirectories(Paths.get("shop/WEB-INF/classes"));
        Files.copy(Paths.get(file), classes.resolve(file), StandardCopyOption.REPLACE_EXISTING);

        Tomcat tomcat = new Tomcat();
        Context shop = tomcat.addContext("/shop", Paths.get("shop").toAbsolutePath().toString());
        shop.addApplicationListener(Startup.class.getName());
        tomcat.start();
        for (int i = 0; i < 3; i++) {
            shop.stop();
            shop.addApplicationListener(Startup.class.getName());
            shop.start();
        }
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}
