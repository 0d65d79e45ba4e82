import java.util.List;

/** Apart, since only JDK 16 and later can load it. */
public class Records extends Values {
    record Empty() {}
    record Mixed(byte small, String text, long large, char letter, List<Object> list, float real, boolean flag) {}

    public static void keepAll() {
        record Local(int x, Mixed inner) {}
        Mixed mixed = new Mixed((byte) number(8), word(), number(64), 'c', List.of(new Empty()), random.nextFloat(), true);
        keep(mixed, new Local((int) number(32), mixed), new Local(0, null));
    }
}
