// Validates a JSON Lines corpus on a streetgrid server.
// Usage: client FILE [[https://]HOST:PORT]
// Exits 1 for an invalid grid or a wrong label, and 2 for any other error.
#include <grpcpp/grpcpp.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <regex>
#include <string>
#include <thread>

#include "streetgrid.grpc.pb.h"

using namespace streetgrid::v1;
using Stream = grpc::ClientReaderWriter<ValidateStreamRequest, ValidateStreamResponse>;

// The client sends a request once its case count or its size reaches one of these limits.
constexpr int kMaxRequestCases = 500;
constexpr size_t kTargetRequestBytes = 1'000'000;

[[noreturn]] static void ExitWithError(const std::string& message) {
  std::cerr << message << std::endl;
  std::_Exit(2);
}

static TestCase ParseCase(const std::string& line, int line_number) {
  TestCase test_case;
  try {
    nlohmann::json record = nlohmann::json::parse(line);
    const nlohmann::json id = record.value("id", nlohmann::json(line_number));
    test_case.set_id(id.is_string() ? id.get<std::string>() : id.dump());
    test_case.set_text(record["grid"].dump());
    if (!record["expected"].is_null()) test_case.set_expected(record["expected"].get<bool>());
  } catch (const nlohmann::json::exception& error) {
    ExitWithError("line " + std::to_string(line_number) + ": " + error.what());
  }
  return test_case;
}

static void SendRequests(std::istream& corpus, Stream& stream) {
  ValidateStreamRequest request;
  std::string line;
  size_t byte_count = 0;
  for (int line_number = 1; std::getline(corpus, line); line_number++) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    *request.add_cases() = ParseCase(line, line_number);
    byte_count += line.size();
    if (request.cases_size() == kMaxRequestCases || byte_count > kTargetRequestBytes) {
      // If the write fails, the call has ended, and Finish() in main() reports why.
      if (!stream.Write(request)) return;
      request.Clear();
      byte_count = 0;
    }
  }
  if (corpus.bad()) ExitWithError("cannot read the corpus file");
  stream.WriteLast(request, grpc::WriteOptions());
}

// Prints each invalid grid and wrong label, and returns the exit code.
static int PrintFindings(Stream& stream) {
  int exit_code = 0;
  ValidateStreamResponse response;
  while (stream.Read(&response)) {
    for (const Verdict& verdict : response.verdicts()) {
      if (verdict.outcome() == OUTCOME_INVALID_GRID) {
        std::cout << verdict.id() << ": invalid grid: " << verdict.error().message() << '\n';
        exit_code = 1;
      } else if (verdict.has_matches_expected() && !verdict.matches_expected()) {
        std::cout << verdict.id() << ": wrong label\n";
        exit_code = 1;
      }
    }
  }
  return exit_code;
}

static std::shared_ptr<grpc::ChannelCredentials> CreateTlsCredentials() {
  grpc::SslCredentialsOptions options;
  if (const char* path = std::getenv("STREETGRID_CA_CERT")) {
    std::ifstream file(path);
    if (!std::getline(file, options.pem_root_certs, '\0')) {
      ExitWithError(std::string("cannot read the CA certificate ") + path);
    }
  }
  return grpc::SslCredentials(options);
}

static std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address, bool has_token) {
  const std::string tls_prefix = "https://";
  const bool uses_tls = address.compare(0, tls_prefix.size(), tls_prefix) == 0;
  const std::string target = uses_tls ? address.substr(tls_prefix.size()) : address;
  const std::regex loopback_pattern(R"((127\.0\.0\.1|\[::1\]|localhost):\d+)");
  const bool is_loopback = std::regex_match(target, loopback_pattern);
  if (has_token && !uses_tls && !is_loopback) {
    ExitWithError("a token requires https:// for the non-loopback address " + address);
  }

  grpc::ChannelArguments arguments;
  // By default, gRPC sends even loopback calls to `http_proxy`, which would expose the token.
  if (is_loopback) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto credentials = uses_tls ? CreateTlsCredentials() : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel(target, credentials, arguments);
}

int main(int argc, char** argv) {
  if (argc < 2) ExitWithError("usage: client FILE [[https://]HOST:PORT]");
  std::ifstream corpus(argv[1]);
  if (!corpus) ExitWithError(std::string("cannot open ") + argv[1]);
  const std::string address = argc > 2 ? argv[2] : "127.0.0.1:50051";
  const char* const token = std::getenv("STREETGRID_TOKEN");

  const auto stub = ValidationService::NewStub(OpenChannel(address, token != nullptr));
  grpc::ClientContext context;
  if (token) context.AddMetadata("authorization", std::string("Bearer ") + token);
  const auto stream = stub->ValidateStream(&context);

  // Send and receive concurrently, or the call deadlocks when the flow-control windows fill.
  std::thread sender(SendRequests, std::ref(corpus), std::ref(*stream));
  const int exit_code = PrintFindings(*stream);
  sender.join();
  const grpc::Status status = stream->Finish();
  if (!status.ok()) ExitWithError(status.error_message());
  return exit_code;
}
