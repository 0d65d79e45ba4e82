// finding: none
// hprof: yes
// jdks: 11 17 21 25
// jars: h2
import java.sql.*;
import java.util.concurrent.ThreadLocalRandom;

/** Truth: nothing is wrong. Twelve clients update an H2 database in memory, which is most of the heap. */
public class HealthyDatabase {
    static final String BANK = "jdbc:h2:mem:bank;DB_CLOSE_DELAY=-1;LOCK_TIMEOUT=600000";

    public static void main(String[] args) throws Exception {
        try (Connection connection = DriverManager.getConnection(BANK)) {
            connection.createStatement().execute("CREATE TABLE account(id INT PRIMARY KEY, owner VARCHAR, cents BIGINT)"
                    + " AS SELECT x, 'owner ' || x, 0 FROM system_range(0, 59999)");
        }
        Load.apply(12, 2000, () -> {
            try (Connection connection = DriverManager.getConnection(BANK);
                    PreparedStatement pay = connection.prepareStatement("UPDATE account SET cents = cents + 1 WHERE id = ?")) {
                pay.setInt(1, ThreadLocalRandom.current().nextInt(60000));
                return pay.executeUpdate();
            }
        });
    }
}
