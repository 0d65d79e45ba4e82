// finding: ^Deadlock: (?=.*initialisation of InitDeadlock\$Units)(?=.*initialisation of InitDeadlock\$Formats)
// ci: 25
import java.util.concurrent.*;

/** Truth: the static initialisers of Units and Formats each need the other class, and two threads run one each. */
public class InitDeadlock {
    static final CountDownLatch both = new CountDownLatch(2);

    static void meet() { Stall.checked(() -> Stall.meet(both)).run(); }

    static class Units {
        static Object metre;
        static { meet(); metre = Formats.plain; }
    }

    static class Formats {
        static Object plain;
        static { meet(); plain = Units.metre; }
    }

    public static void main(String[] args) throws Exception {
        Stall.start("measures", () -> System.out.println(Units.metre));
        Stall.start("prints", () -> System.out.println(Formats.plain));
        Stall.ready();
    }
}
