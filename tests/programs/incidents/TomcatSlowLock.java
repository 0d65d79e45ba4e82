// finding: ^15 threads wait in TomcatSlowLock\$Prices\.doGet .*Prices\.rates.*exec-\d+.*network.*Prices\.fetchRates.*8 tasks are queued
// keys: <Enter>
// screen: TomcatSlowLock\$Prices\.fetchRates +\S*:\d+
// screen: holds up http-nio-\S+ and 14 more
// hprof: yes
// jars: tomcat10-embed-core tomcat10-annotations-api
// jdks: 11 17 21 25
import jakarta.servlet.http.*;
import java.io.*;
import java.net.*;
import java.util.*;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.util.threads.ThreadPoolExecutor;

/** Truth: one of Tomcat's 16 workers holds the monitor of `rates` while it reads from a service that never answers. The others wait for it, and 8 requests for them. */
public class TomcatSlowLock {
    static final InetAddress here = InetAddress.getLoopbackAddress();
    static final List<Socket> clients = new ArrayList<>();
    static ServerSocket silentService;

    static class Prices extends HttpServlet {
        final Map<String, Integer> rates = new HashMap<>();

        int fetchRates() throws IOException {
            try (Socket service = new Socket(here, silentService.getLocalPort())) { return service.getInputStream().read(); }
        }

        @Override protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            synchronized (rates) { rates.put("EUR", fetchRates()); }
        }
    }

    public static void main(String[] args) throws Exception {
        silentService = new ServerSocket(0, 1, here);
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        Connector connector = tomcat.getConnector();
        connector.setProperty("address", here.getHostAddress());
        connector.setProperty("maxThreads", "16");
        Tomcat.addServlet(tomcat.addContext("", null), "prices", new Prices()).addMapping("/");
        tomcat.start();

        ThreadPoolExecutor workers = (ThreadPoolExecutor) connector.getProtocolHandler().getExecutor();
        while (clients.size() < 24) {
            Socket client = new Socket(here, connector.getLocalPort());
            client.getOutputStream().write("GET / HTTP/1.0\r\n\r\n".getBytes());
            clients.add(client);
            while (workers.getActiveCount() + workers.getQueue().size() < clients.size()) Thread.sleep(10);
        }
        for (Thread thread : Thread.getAllStackTraces().keySet())
            if (thread.getName().contains("-exec-")) Stall.watched(thread);
        Thread.sleep(2000);
        Stall.ready();
        tomcat.getServer().await();
    }
}
