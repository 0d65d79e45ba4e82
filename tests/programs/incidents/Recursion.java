// finding: ^A stack overflowed, which ended thread "reporter": Recursion\$(Order|Customer)\.describe and Recursion\$(Order|Customer)\.describe call each other
// keys: <Enter>
// screen: at Recursion\$Order\.describe
// screen: at Recursion\$Customer\.describe
// exhausted: stack
// ci: 17

/** Truth: an order and its customer describe each other without end, which kills the thread "reporter". */
public class Recursion {
    static class Customer {
        Order last;

        int describe() { return last.describe() + 1; }
    }

    static class Order {
        Customer customer = new Customer();

        int describe() { return customer.describe() + 1; }
    }

    public static void main(String[] args) throws Exception {
        Order order = new Order();
        order.customer.last = order;
        Thread reporter = new Thread(order::describe, "reporter");
        reporter.start();
        reporter.join();
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}
