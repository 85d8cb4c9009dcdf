// Validates a JSON Lines corpus on a streetgrid server.
// Usage: client FILE [[https://]HOST:PORT]
// Exits 1 for an invalid grid or a wrong label, and 2 for any other error.
package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"

	pb "example.com/client/pb" // The module path, followed by the directory of the stubs.
)

const (
	// The client sends a request once its case count or its size reaches one of these limits.
	maxRequestCases    = 500
	targetRequestBytes = 1_000_000

	maxLineBytes = 16 << 20
)

var loopbackPattern = regexp.MustCompile(`^(127\.0\.0\.1|\[::1\]|localhost):\d+$`)

type corpusRecord struct {
	ID       json.RawMessage // A string or a number.
	Grid     json.RawMessage // Sent unparsed, because the server's parser is faster.
	Expected *bool
}

func parseCase(line []byte, lineNumber int) (*pb.TestCase, error) {
	record := corpusRecord{ID: []byte(strconv.Itoa(lineNumber))}
	if err := json.Unmarshal(line, &record); err != nil {
		return nil, fmt.Errorf("line %d: %w", lineNumber, err)
	}
	var id string
	if json.Unmarshal(record.ID, &id) != nil {
		id = string(record.ID) // A numeric id keeps its JSON text.
	}
	input := &pb.TestCase_Text{Text: string(record.Grid)}
	return &pb.TestCase{Id: id, Input: input, Expected: record.Expected}, nil
}

func sendRequests(corpus io.Reader, stream pb.ValidationService_ValidateStreamClient) {
	lines := bufio.NewScanner(corpus)
	lines.Buffer(nil, maxLineBytes)
	request := &pb.ValidateStreamRequest{}
	byteCount := 0
	for lineNumber := 1; lines.Scan(); lineNumber++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		testCase, err := parseCase(line, lineNumber)
		exitOnError(err)
		request.Cases = append(request.Cases, testCase)
		byteCount += len(line)
		if len(request.Cases) == maxRequestCases || byteCount > targetRequestBytes {
			if stream.Send(request) != nil {
				return // The call has failed, and Recv in printFindings reports why.
			}
			request = &pb.ValidateStreamRequest{}
			byteCount = 0
		}
	}
	exitOnError(lines.Err())
	if stream.Send(request) == nil {
		exitOnError(stream.CloseSend())
	}
}

// printFindings prints each invalid grid and wrong label, and returns the exit code.
func printFindings(stream pb.ValidationService_ValidateStreamClient) int {
	exitCode := 0
	for {
		response, err := stream.Recv()
		if err == io.EOF {
			return exitCode
		}
		exitOnError(err)
		for _, verdict := range response.Verdicts {
			if verdict.Outcome == pb.Outcome_OUTCOME_INVALID_GRID {
				fmt.Printf("%s: invalid grid: %s\n", verdict.Id, verdict.Error.GetMessage())
				exitCode = 1
			} else if verdict.MatchesExpected != nil && !*verdict.MatchesExpected {
				fmt.Printf("%s: wrong label\n", verdict.Id)
				exitCode = 1
			}
		}
	}
}

func createTLSCredentials() (credentials.TransportCredentials, error) {
	if path := os.Getenv("STREETGRID_CA_CERT"); path != "" {
		return credentials.NewClientTLSFromFile(path, "")
	}
	return credentials.NewTLS(&tls.Config{}), nil
}

// openConnection connects to address, with TLS if it starts with https://. Go ignores the proxy
// variables for loopback addresses, so a cleartext token cannot reach a proxy.
//
// It calls Dial and WithInsecure because they exist in every grpc-go 1.x. From version 1.63,
// NewClient can replace Dial.
func openConnection(address string, hasToken bool) (*grpc.ClientConn, error) {
	if strings.HasPrefix(address, "https://") {
		tlsCredentials, err := createTLSCredentials()
		if err != nil {
			return nil, err
		}
		target := strings.TrimPrefix(address, "https://")
		return grpc.Dial(target, grpc.WithTransportCredentials(tlsCredentials))
	}
	if hasToken && !loopbackPattern.MatchString(address) {
		return nil, fmt.Errorf("a token requires https:// for the non-loopback address %s", address)
	}
	return grpc.Dial(address, grpc.WithInsecure())
}

func main() {
	if len(os.Args) < 2 {
		exitOnError(fmt.Errorf("usage: client FILE [[https://]HOST:PORT]"))
	}
	corpus, err := os.Open(os.Args[1])
	exitOnError(err)
	address := "127.0.0.1:50051"
	if len(os.Args) > 2 {
		address = os.Args[2]
	}
	token := os.Getenv("STREETGRID_TOKEN")

	connection, err := openConnection(address, token != "")
	exitOnError(err)
	ctx := context.Background()
	if token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	}
	stream, err := pb.NewValidationServiceClient(connection).ValidateStream(ctx)
	exitOnError(err)

	// Send and receive concurrently, or the call deadlocks when the flow-control windows fill.
	go sendRequests(corpus, stream)
	os.Exit(printFindings(stream))
}

func exitOnError(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}
