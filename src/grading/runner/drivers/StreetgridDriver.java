import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.FileReader;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The main program for Java solutions. Its argument is the directory of compiled classes. */
class StreetgridDriver {
  public static void main(String[] arguments) throws IOException {
    PrintStream errors = System.err;
    System.setOut(new PrintStream(OutputStream.nullOutputStream()));
    try {
      answerGrids(Path.of(arguments[0]));
    } catch (InvocationTargetException | ExceptionInInitializerError error) {
      errors.println(error.getCause());
      printLastFrame(error.getCause(), errors);
    } catch (ReflectiveOperationException error) {
      errors.println(error);
    }
    // Unlike a return from `main`, `halt` does not wait for the solution's threads.
    Runtime.getRuntime().halt(1);
  }

  /** Prints the location of the innermost frame that is outside the JDK's modules. */
  private static void printLastFrame(Throwable error, PrintStream errors) {
    for (StackTraceElement frame : error.getStackTrace()) {
      if (frame.getModuleName() == null) {
        errors.printf("  at submission/%s:%d%n", frame.getFileName(), frame.getLineNumber());
        return;
      }
    }
  }

  private static void answerGrids(Path classes) throws IOException, ReflectiveOperationException {
    PrintStream output = new PrintStream(new FileOutputStream("/dev/fd/4"), true);
    Method method = selectMethod(findMethods(classes, ""), output);
    method.setAccessible(true);
    boolean isStatic = Modifier.isStatic(method.getModifiers());
    Class<?> type = method.getDeclaringClass();
    Class.forName(type.getName());
    output.print("ready\n");

    BufferedReader input = new BufferedReader(new FileReader("/dev/fd/3"));
    for (String line; (line = input.readLine()) != null; ) {
      Object answer;
      try {
        answer = method.invoke(isStatic ? null : instantiate(type), (Object) parseGrid(line));
      } catch (InvocationTargetException error) {
        if (System.getenv("STREETGRID_CATCH_EXCEPTIONS") == null) {
          throw error;
        }
        answer = "exception";
      }
      output.print(String.valueOf(answer).concat("\n"));
    }
  }

  /** Finds each implementation of `hasValidPath`, in any package and under any class name. */
  private static List<Method> findMethods(Path directory, String packagePrefix)
      throws IOException, ClassNotFoundException {
    List<Method> methods = new ArrayList<>();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory)) {
      for (Path entry : entries) {
        String name = packagePrefix.concat(entry.getFileName().toString());
        if (Files.isDirectory(entry)) {
          methods.addAll(findMethods(entry, name.concat(".")));
          continue;
        }
        String className = name.substring(0, name.lastIndexOf('.'));
        Class<?> type = Class.forName(className, false, StreetgridDriver.class.getClassLoader());
        for (Method method : type.getDeclaredMethods()) {
          if (isSolution(method)) {
            methods.add(method);
          }
        }
      }
    }
    return methods;
  }

  private static boolean isSolution(Method method) {
    return List.of("hasValidPath", "has_valid_path").contains(method.getName())
        && !Modifier.isAbstract(method.getModifiers())
        && method.getParameterCount() == 1
        && method.getParameterTypes()[0] == int[][].class;
  }

  /** Returns `Solution.hasValidPath`, or else the first method. Sends a notice if ambiguous. */
  private static Method selectMethod(List<Method> methods, PrintStream output)
      throws NoSuchMethodException {
    if (methods.isEmpty()) {
      throw new NoSuchMethodException("no class defines boolean hasValidPath(int[][] grid)");
    }
    for (Method method : methods) {
      if (method.getDeclaringClass().getSimpleName().equals("Solution")
          && method.getName().equals("hasValidPath")) {
        return method;
      }
    }
    if (methods.size() > 1) {
      output.print("several-classes\n");
    }
    return methods.get(0);
  }

  /** Creates an instance of `type`. For an inner class, it also creates the enclosing instance. */
  private static Object instantiate(Class<?> type) throws ReflectiveOperationException {
    boolean isInner = type.isMemberClass() && !Modifier.isStatic(type.getModifiers());
    Class<?> outerType = type.getEnclosingClass();
    Constructor<?> constructor =
        isInner ? type.getDeclaredConstructor(outerType) : type.getDeclaredConstructor();
    constructor.setAccessible(true);
    return isInner ? constructor.newInstance(instantiate(outerType)) : constructor.newInstance();
  }

  private static int[][] parseGrid(String line) {
    String[] rows = line.split(" ");
    int[][] grid = new int[rows.length][rows[0].length()];
    for (int row = 0; row < rows.length; row++) {
      for (int column = 0; column < grid[row].length; column++) {
        grid[row][column] = rows[row].charAt(column) - '0';
      }
    }
    return grid;
  }
}
