import java.util.TreeMap;

/** Workload SECONDS: compiled and interpreted methods, the compilers and the garbage collector. */
public class Workload {
    static long fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static int countWords() {
        TreeMap<String, Integer> counts = new TreeMap<>();
        for (int i = 0; i < 5000; i++)
            counts.merge(Integer.toString(i * 7919 % 2003), 1, Integer::sum);
        return counts.size();
    }

    public static void main(String[] arguments) {
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9), sum = 0;
        for (int round = 0; round < 300 || System.nanoTime() < end; round++)
            sum += fibonacci(27) + countWords();
        System.exit(sum == 0 ? 1 : 0);
    }
}
