import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientResponseObserver;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.io.LineNumberReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import streetgrid.v1.TestCase;
import streetgrid.v1.ValidateStreamRequest;
import streetgrid.v1.ValidateStreamResponse;
import streetgrid.v1.ValidationServiceGrpc;
import streetgrid.v1.Verdict;

/**
 * Validates a JSON Lines corpus on a streetgrid server.
 *
 * <p>Usage: Client FILE [[https://]HOST:PORT]
 */
public final class Client
    implements ClientResponseObserver<ValidateStreamRequest, ValidateStreamResponse> {
  // The client sends a request once its case count or its size reaches one of these limits.
  private static final int MAX_REQUEST_CASES = 500;
  private static final int TARGET_REQUEST_BYTES = 1_000_000;

  private static final String TLS_PREFIX = "https://";
  private static final String LOOPBACK_PATTERN = "(127\\.0\\.0\\.1|\\[::1\\]|localhost):\\d+";

  private final CompletableFuture<Integer> exitCode = new CompletableFuture<>();
  private final LineNumberReader lines;
  private boolean isEndOfFile;
  private boolean hasFindings;

  private Client(LineNumberReader lines) {
    this.lines = lines;
  }

  /** Exits 1 for an invalid grid or a wrong label, and 2 for any other error. */
  public static void main(String[] args) {
    if (args.length == 0) {
      System.err.println("usage: Client FILE [[https://]HOST:PORT]");
      System.exit(2);
    }
    Metadata headers = new Metadata();
    String token = System.getenv("STREETGRID_TOKEN");
    if (token != null) {
      headers.put(
          Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
    }
    String address = args.length > 1 ? args[1] : "127.0.0.1:50051";
    try (var lines = new LineNumberReader(Files.newBufferedReader(Path.of(args[0])))) {
      Client client = new Client(lines);
      ValidationServiceGrpc.newStub(openChannel(address, token != null))
          .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers))
          .validateStream(client);
      System.exit(client.exitCode.join());
    } catch (IOException | RuntimeException error) {
      System.err.println(error);
      System.exit(2);
    }
  }

  private static ChannelCredentials createTlsCredentials() throws IOException {
    var builder = TlsChannelCredentials.newBuilder();
    String caCertPath = System.getenv("STREETGRID_CA_CERT");
    if (caCertPath != null) {
      builder.trustManager(Path.of(caCertPath).toFile());
    }
    return builder.build();
  }

  private static ManagedChannel openChannel(String address, boolean hasToken) throws IOException {
    boolean usesTls = address.startsWith(TLS_PREFIX);
    String target = usesTls ? address.substring(TLS_PREFIX.length()) : address;
    boolean isLoopback = target.matches(LOOPBACK_PATTERN);
    if (hasToken && !usesTls && !isLoopback) {
      throw new IOException("a token requires https:// for the non-loopback address " + address);
    }
    var credentials = usesTls ? createTlsCredentials() : InsecureChannelCredentials.create();
    var builder = Grpc.newChannelBuilder(target, credentials);
    if (isLoopback) {
      // Disable proxies, because some proxy settings apply even to loopback calls, which would
      // expose the token.
      builder.proxyDetector(serverAddress -> null);
    }
    return builder.build();
  }

  @Override
  public void beforeStart(ClientCallStreamObserver<ValidateStreamRequest> requests) {
    // Send only while `isReady()` is true. That bounds gRPC's send buffer, and lets gRPC deliver
    // responses to this class's `onNext` between sends.
    requests.setOnReadyHandler(() -> {
      try {
        while (!isEndOfFile && requests.isReady()) {
          requests.onNext(readRequest());
          if (isEndOfFile) {
            requests.onCompleted();
          }
        }
      } catch (IOException | RuntimeException error) {
        onError(new IOException("line " + lines.getLineNumber() + ": " + error));
      }
    });
  }

  private ValidateStreamRequest readRequest() throws IOException {
    ValidateStreamRequest.Builder request = ValidateStreamRequest.newBuilder();
    int byteCount = 0;
    while (request.getCasesCount() < MAX_REQUEST_CASES && byteCount < TARGET_REQUEST_BYTES) {
      String line = lines.readLine();
      if (line == null) {
        isEndOfFile = true;
        break;
      }
      if (!line.isBlank()) {
        request.addCases(parseCase(JsonParser.parseString(line).getAsJsonObject()));
      }
      byteCount += line.length();
    }
    return request.build();
  }

  private TestCase.Builder parseCase(JsonObject json) {
    String id = json.has("id") ? json.get("id").getAsString() : "" + lines.getLineNumber();
    var testCase = TestCase.newBuilder().setId(id).setText(String.valueOf(json.get("grid")));
    JsonElement expected = json.get("expected");
    if (expected == null || expected.isJsonNull()) {
      return testCase;
    }
    if (!expected.getAsJsonPrimitive().isBoolean()) {
      throw new IllegalArgumentException("`expected` is not a boolean");
    }
    return testCase.setExpected(expected.getAsBoolean());
  }

  @Override
  public void onNext(ValidateStreamResponse response) {
    for (Verdict verdict : response.getVerdictsList()) {
      if (verdict.hasError()) {
        System.out.println(verdict.getId() + ": invalid grid: " + verdict.getError().getMessage());
        hasFindings = true;
      } else if (verdict.hasMatchesExpected() && !verdict.getMatchesExpected()) {
        System.out.println(verdict.getId() + ": wrong label");
        hasFindings = true;
      }
    }
  }

  @Override
  public void onError(Throwable error) {
    exitCode.completeExceptionally(error);
  }

  @Override
  public void onCompleted() {
    exitCode.complete(hasFindings ? 1 : 0);
  }
}
