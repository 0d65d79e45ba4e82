// finding: ^Native memory ran out when the VM asked mmap for \S+ that it had reserved
// exhausted: native-memory
// dump: death
// options: -Xms8m -Xmx512m -XX:+UseG1GC -Xint
// options: -XX:OnError=kill${IFS}-ABRT${IFS}%p;sleep${IFS}5
// ulimit: -d 200000
// jdks: 8 11 17

/**
 * Truth: the heap may grow further than the system lets the process, so the VM gives up when it commits more of it.
 * Later JDKs have no room left to start the command.
 */
public class CommitFails {
    static byte[] table;

    public static void main(String[] args) { table = new byte[300 << 20]; }
}
