// finding: none
// baseline: yes
// hprof: yes
// jdks: 11 17 21 25
// jars: tomcat10-embed-core tomcat10-annotations-api
import java.io.*;
import java.net.*;

/** Truth: nothing is wrong. Eight clients keep Tomcat busy through both dumps, and make no sessions. */
public class SteadyTomcat {
    public static void main(String[] args) throws Exception {
        URL health = GrowingSessions.start().toURI().resolve("/").toURL();
        for (int i = 0; i < 8; i++) {
            new Thread(() -> {
                try {
                    for (;; Thread.sleep(10)) GrowingSessions.call(health, 1);
                } catch (IOException | InterruptedException failure) {
                    failure.printStackTrace();
                }
            }).start();
        }

        GrowingSessions.call(health, 500);
        TwoDumps.baseline();
        GrowingSessions.call(health, 3000);
        TwoDumps.ready();
    }
}
