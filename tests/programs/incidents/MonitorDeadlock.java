// finding: ^Deadlock: (?=.*pays-rent)(?=.*refunds)(?=.*Account\.deposit)(?=.*MonitorDeadlock\.tenant)(?=.*MonitorDeadlock\.landlord)
// keys: <Enter><Enter>
// screen: MonitorDeadlock\$Account\.deposit +\S*:\d+
// screen: held by (refunds|pays-rent)
// hprof: yes
import java.util.concurrent.*;

/** Truth: two transfers in opposite directions each hold their own account's monitor, and want the other's. */
public class MonitorDeadlock {
    static class Account {
        long cents;

        synchronized void deposit(long amount, String remark) { cents += amount; }

        synchronized void transfer(Account to, long amount) throws Exception {
            cents -= amount;
            Stall.meet(both);
            to.deposit(amount, "transfer");
        }
    }

    static final Account tenant = new Account(), landlord = new Account();
    static final CountDownLatch both = new CountDownLatch(2);

    public static void main(String[] args) throws Exception {
        Stall.start("pays-rent", () -> tenant.transfer(landlord, 900));
        Stall.start("refunds", () -> landlord.transfer(tenant, 50));
        Stall.ready();
    }
}
