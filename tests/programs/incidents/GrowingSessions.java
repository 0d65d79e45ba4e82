// finding: ^`StandardManager.sessions` grew by 3,000 entries and
// baseline: yes
// hprof: yes
// jdks: 11 17 21 25
// jars: tomcat10-embed-core tomcat10-annotations-api
import jakarta.servlet.http.*;
import java.io.*;
import java.net.*;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Truth: a health check sends no cookie, so each call makes a session, and sessions never time out. */
public class GrowingSessions extends HttpServlet {
    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        if (request.getParameter("session") != null) request.getSession().setAttribute("theme", new byte[1000]);
        response.getWriter().println("well");
    }

    static URL start() throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        context.setSessionTimeout(-1);
        Tomcat.addServlet(context, "health", new GrowingSessions());
        context.addServletMappingDecoded("/", "health");
        tomcat.start();
        return URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/?session").toURL();
    }

    static void call(URL page, int times) throws IOException {
        for (int i = 0; i < times; i++) {
            try (InputStream answer = page.openStream()) {
                answer.readAllBytes();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        URL health = start();
        call(health, 300);
        TwoDumps.baseline();
        call(health, 3000);
        TwoDumps.ready();
    }
}
