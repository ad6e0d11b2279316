# Makes java and javac start sooner. Only javac gets an archive of the classes that it loads:
# one for java would change identity hashes, and so the order in which a HashMap gives its enums.
cd "$(mktemp -d)"
jdk=$(dirname "$(dirname "$(readlink -f /usr/bin/javac)")")

cat > Usual.java <<'END'
import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;

class Usual {
    public static void main(String[] args) throws Exception {
        File file = new File("Usual.java");
        List<String> lines = new LinkedList<>(Files.readAllLines(Paths.get(file.getName())));
        lines.add(new Scanner(file).nextLine() + new Scanner("1").nextInt());
        lines.add(new BufferedReader(new FileReader(file)).readLine());
        lines.addAll(Arrays.asList("a, b".split("\\s*,\\s*")));
        lines.sort(Comparator.comparingInt(String::length).thenComparing(line -> line));

        Queue<String> queue = new PriorityQueue<>((one, other) -> other.compareTo(one));
        queue.addAll(new TreeSet<>(new LinkedHashSet<>(lines)));
        new Stack<>().push(new ArrayDeque<>(queue));
        String joined = lines.stream().map(String::trim).collect(Collectors.joining(","));
        System.out.println(joined + "," + queue.size() + queue);
        System.out.printf("%03d %s %.2f%n", 1, "a", 1.5);
    }
}
END
javac -J-Xshare:off -J-XX:DumpLoadedClassList=javac.list Usual.java

# Its classes join the JDK's own choice. The two lists' numbers can't be merged.
sed 's/ id: .*//' "$jdk/lib/classlist" javac.list | awk '!seen[$0]++' > classes
java -Xshare:dump -XX:SharedClassListFile=classes -XX:SharedArchiveFile="$jdk/lib/javac.jsa" >/dev/null

# wrap COMMAND OPTIONS: puts a script before it on PATH, if this JDK takes the options.
# A shell would drop variables with names such as my.flag. Perl, which every Debian has, keeps them.
wrap() {
    printf '#!/usr/bin/perl\nexec qw(%s %s), @ARGV;\nexit 127;\n' "$jdk/bin/$1" "$2" > "$1"
    chmod +x "$1"
    "./$1" -version
    mv "$1" /usr/local/bin/
}
wrap javac "-J-XX:SharedArchiveFile=$jdk/lib/javac.jsa -J-Xlog:disable"
# Since Java 20 the archive is otherwise moved at each start, which takes a seventh of a short run.
wrap java "-XX:+UnlockDiagnosticVMOptions -XX:ArchiveRelocationMode=0"
work=$PWD
cd /
rm -r "$work"
