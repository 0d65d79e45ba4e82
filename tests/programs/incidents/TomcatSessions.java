// finding: StandardManager\.sessions holds [89]\d%.* [\d,]+ entries, with keys such as "[0-9A-F]{32}"
// keys: <Enter>r
// screen: manager +StandardManager
// screen: sessions +ConcurrentHashMap, [\d,]+ entries
// exhausted: heap
// dump: death
// hprof: yes
// options: -Xmx48m -XX:+CrashOnOutOfMemoryError
// jars: tomcat10-embed-core tomcat10-annotations-api
// jdks: 11 17 21 25
import jakarta.servlet.http.*;
import java.net.*;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Truth: a client that keeps no cookies gets a new session with each request, and those fill the heap. */
public class TomcatSessions {
    static class Basket {
        final byte[] contents = new byte[40_000];
    }

    static class Shop extends HttpServlet {
        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) {
            request.getSession().setAttribute("basket", new Basket());
        }
    }

    public static void main(String[] args) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "shop", new Shop()).addMapping("/");
        tomcat.start();

        URL shop = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/").toURL();
        while (true) shop.openConnection(Proxy.NO_PROXY).getInputStream().close();
    }
}
