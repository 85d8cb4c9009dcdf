// Validates a JSON Lines corpus on a streetgrid server.
// Usage: node client.ts FILE [[https://]HOST:PORT]
// Exits 1 for an invalid grid or a wrong label, and 2 for any other error.
import { createReadStream, readFileSync } from "node:fs";
import { isIP } from "node:net";
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { checkServerIdentity } from "node:tls";

import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

import type { ProtoGrpcType } from "./gen/streetgrid.ts";
import type { TestCase } from "./gen/streetgrid/v1/TestCase.ts";
import type { ValidateStreamRequest } from "./gen/streetgrid/v1/ValidateStreamRequest.ts";
import type { ValidateStreamResponse__Output } from "./gen/streetgrid/v1/ValidateStreamResponse.ts";
import type { ValidationServiceClient } from "./gen/streetgrid/v1/ValidationService.ts";

const PROTO_PATH = `${import.meta.dirname}/streetgrid.proto`;
const LOOPBACK_PATTERN = /^(127\.0\.0\.1|\[::1\]|localhost):\d+$/;
// Captures the "grid" key with its colon, and then its array value.
const GRID_PATTERN = /("grid"\s*:\s*)(\[[^"]*\])(?=\s*(?:,\s*"|}))/;

// The client sends a request once its case count or its size reaches one of these limits.
const MAX_REQUEST_CASES = 500;
const TARGET_REQUEST_BYTES = 1_000_000;

interface CorpusRecord {
  id?: string | number;
  grid?: unknown;
  expected?: unknown;
}

function parseCase(line: string, lineNumber: number): TestCase {
  // JSON.parse is slow on a large grid, so parse the record with 0 in place of its grid, and send
  // the text of the grid unparsed.
  const match = GRID_PATTERN.exec(line);
  const json = match
    ? `${line.slice(0, match.index)}${match[1]}0${line.slice(match.index + match[0].length)}`
    : line;
  const { id = lineNumber, grid = null, expected = null } = JSON.parse(json) as CorpusRecord;
  if (expected !== null && typeof expected !== "boolean") {
    throw new Error("`expected` is not a boolean");
  }
  // If the pattern matched but `grid` is not the placeholder 0, the match was the "grid" key of a
  // nested object, so use the parsed top-level grid instead.
  const text = match && grid === 0 ? match[2] : JSON.stringify(grid);
  return { id: String(id), text, expected: expected ?? undefined };
}

async function* readRequests(path: string): AsyncGenerator<ValidateStreamRequest> {
  let cases: TestCase[] = [];
  let lineNumber = 0;
  let byteCount = 0;
  for await (const line of createInterface(createReadStream(path, { highWaterMark: 1 << 20 }))) {
    lineNumber += 1;
    byteCount += line.length;
    try {
      if (line.trim()) cases.push(parseCase(line.trim(), lineNumber));
    } catch (cause) {
      throw new Error(`line ${lineNumber}: ${String(cause)}`, { cause });
    }
    if (cases.length === MAX_REQUEST_CASES || byteCount > TARGET_REQUEST_BYTES) {
      yield { cases };
      cases = [];
      byteCount = 0;
    }
  }
  yield { cases };
}

async function printFindings(responses: AsyncIterable<ValidateStreamResponse__Output>): Promise<void> {
  for await (const { verdicts = [] } of responses) {
    for (const { id, error, matchesExpected } of verdicts) {
      if (!error && matchesExpected !== false) continue;
      console.log(error ? `${id}: invalid grid: ${error.message}` : `${id}: wrong label`);
      process.exitCode = 1;
    }
  }
}

function createTlsCredentials(host: string): grpc.ChannelCredentials {
  const caCertPath = process.env.STREETGRID_CA_CERT;
  return grpc.credentials.createSsl(caCertPath ? readFileSync(caCertPath) : null, null, null, {
    checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate),
  });
}

function createClient(address: string, hasToken: boolean): ValidationServiceClient {
  const usesTls = address.startsWith("https://");
  const target = address.replace(/^https?:\/\//, "");
  const isLoopback = LOOPBACK_PATTERN.test(target);
  if (hasToken && !usesTls && !isLoopback) {
    throw new Error(`a token requires https:// for the non-loopback address ${address}`);
  }

  const options: grpc.ClientOptions = {};
  // By default, grpc-js sends even loopback calls to `http_proxy`, which would expose the token.
  if (isLoopback) options["grpc.enable_http_proxy"] = 0;
  let credentials = grpc.credentials.createInsecure();
  if (usesTls) {
    const host = new URL(address).hostname.replace(/^\[|\]$/g, "");
    credentials = createTlsCredentials(host);
    // grpc-js passes an IP address as the TLS server name, which Node.js rejects. Override the
    // name with a placeholder; the credentials still verify the certificate against `host`.
    if (isIP(host)) options["grpc.ssl_target_name_override"] = "streetgrid.invalid";
  }
  const proto = grpc.loadPackageDefinition(loadSync(PROTO_PATH)) as unknown as ProtoGrpcType;
  return new proto.streetgrid.v1.ValidationService(target, credentials, options);
}

const [path, address = "127.0.0.1:50051"] = process.argv.slice(2);
const token = process.env.STREETGRID_TOKEN;
const metadata = new grpc.Metadata();
if (token) metadata.set("authorization", `Bearer ${token}`);

try {
  if (!path) throw new Error("usage: node client.ts FILE [[https://]HOST:PORT]");
  const client = createClient(address, Boolean(token));
  // `pipeline` sends and receives concurrently, and applies backpressure to the file reader.
  const call = client.validateStream(metadata) as unknown as Duplex;
  await pipeline(readRequests(path), call, printFindings);
  client.close();
} catch (error) {
  console.error(String(error));
  process.exit(2);
}
