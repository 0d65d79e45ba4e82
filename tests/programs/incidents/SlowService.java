// finding: none
import java.net.*;
import java.util.concurrent.*;

/** Truth: a pool's four workers wait for a service, with six tasks queued. One dump cannot tell whether it will answer. */
public class SlowService {
    static final ExecutorService clients = Executors.newFixedThreadPool(4, Stall.named("client-"));
    static ServerSocket service;

    static void call() throws Exception { new Socket(service.getInetAddress(), service.getLocalPort()).getInputStream().read(); }

    public static void main(String[] args) throws Exception {
        service = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
        for (int i = 0; i < 10; i++) clients.execute(Stall.checked(SlowService::call));
        Stall.ready();
    }
}
