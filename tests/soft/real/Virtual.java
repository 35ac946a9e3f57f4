import java.util.stream.IntStream;

/** Compiled null checks and stack overflows are faults; new classes make the JIT patch its code. */
public class Virtual {
    interface Shape {
        int area(int side);
    }

    static int total(Shape shape) {
        int sum = 0;
        for (int i = 0; i < 100; i++) {
            sum += shape.area(i);
        }
        return sum;
    }

    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    public static void main(String[] arguments) {
        Shape[] shapes = {side -> side * side, side -> 3 * side, side -> side / 2, null};
        long sum = 0;
        for (Shape shape : shapes) {
            for (int round = 0; round < 20000; round++) {
                try {
                    sum += total(shape);
                } catch (NullPointerException expected) {
                    sum++;
                }
            }
            System.gc();
        }
        try {
            descend(0);
        } catch (StackOverflowError expected) {
            System.out.println("overflow");
        }
        System.out.println(sum);
        System.out.println(IntStream.range(0, 200000).parallel().mapToObj(Integer::toString)
                .mapToLong(String::hashCode).sum());
    }
}
