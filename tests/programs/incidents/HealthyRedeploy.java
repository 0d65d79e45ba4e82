// finding: none
// hprof: yes
// jars: tomcat10-embed-core tomcat10-annotations-api
// jdks: 11 17 21 25
import jakarta.servlet.http.*;
import java.io.IOException;
import java.net.*;
import java.nio.file.*;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Truth: nothing is wrong. Twelve applications have the same classes, and one has been reloaded between requests. */
public class HealthyRedeploy {
    public static class Hello extends HttpServlet {
        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            response.getWriter().println(request.getSession().getId());
        }
    }

    public static void main(String[] args) throws Exception {
        String file = Hello.class.getName() + ".class";
        Path classes = Files.createDirectories(Paths.get("app/WEB-INF/classes"));
        Files.copy(Paths.get(file), classes.resolve(file), StandardCopyOption.REPLACE_EXISTING);

        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context last = null;
        for (int i = 0; i < 12; i++) {
            last = tomcat.addContext("/app" + i, Paths.get("app").toAbsolutePath().toString());
            Tomcat.addServlet(last, "hello", Hello.class.getName()).addMapping("/");
        }
        tomcat.start();

        for (int round = 0; round < 4; round++) {
            for (int i = 0; i < 12; i++) {
                URI page = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/app" + i + "/");
                page.toURL().openConnection(Proxy.NO_PROXY).getInputStream().close();
            }
            last.stop();
            Tomcat.addServlet(last, "hello", Hello.class.getName()).addMapping("/");
            last.start();
        }
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}
