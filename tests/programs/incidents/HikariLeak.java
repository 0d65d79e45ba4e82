// finding: 12 threads wait in HikariLeak\.balance .*HikariLeak\.database.*4 connections.*leak
// keys: <Enter>
// screen: › +12 +request-\* +parked
// screen: in HikariLeak\.database
// hprof: yes
// jars: HikariCP h2 slf4j-api slf4j-nop
// jdks: 11 17 21 25
import com.zaxxer.hikari.*;
import java.sql.*;

/** Truth: `audit` never closes its connection. After four calls the pool is empty, and twelve threads wait for it in `balance`. */
public class HikariLeak {
    static final HikariDataSource database = new HikariDataSource();

    static void audit() throws SQLException { database.getConnection().createStatement().execute("SELECT 1"); }

    static void balance() throws SQLException {
        try (Connection connection = database.getConnection()) { connection.createStatement().execute("SELECT 2"); }
    }

    public static void main(String[] args) throws Exception {
        database.setJdbcUrl("jdbc:h2:mem:bank");
        database.setMaximumPoolSize(4);
        database.setConnectionTimeout(3_600_000);
        for (int i = 0; i < 4; i++) audit();
        for (int i = 0; i < 12; i++) Stall.start("request-" + i, HikariLeak::balance);
        Stall.ready();
    }
}
