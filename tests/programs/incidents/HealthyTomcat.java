// finding: none
// hprof: yes
// jdks: 11 17 21 25
// jars: tomcat10-embed-core tomcat10-annotations-api HikariCP slf4j-api slf4j-nop h2
import com.zaxxer.hikari.HikariDataSource;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.*;
import java.io.*;
import java.net.*;
import java.sql.*;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Truth: nothing is wrong. Tomcat serves 32 clients from a database, through a pool of 8 connections. */
public class HealthyTomcat extends HttpServlet {
    static final HikariDataSource database = new HikariDataSource();

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException, ServletException {
        try (Connection connection = database.getConnection(); Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("SELECT max(price) FROM stock WHERE id > " + System.nanoTime() % 1000)) {
            rows.next();
            response.getWriter().println(rows.getLong(1));
        } catch (SQLException failure) {
            throw new ServletException(failure);
        }
    }

    public static void main(String[] args) throws Exception {
        database.setJdbcUrl("jdbc:h2:mem:shop");
        database.setMaximumPoolSize(8);
        try (Connection connection = database.getConnection()) {
            connection.createStatement().execute("CREATE TABLE stock AS SELECT x id, x * 7 price FROM system_range(1, 2000)");
        }

        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "shop", new HealthyTomcat());
        context.addServletMappingDecoded("/", "shop");
        tomcat.start();

        URL shop = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/").toURL();
        Load.apply(32, 600, () -> {
            try (InputStream answer = shop.openStream()) {
                return answer.readAllBytes();
            }
        });
    }
}
