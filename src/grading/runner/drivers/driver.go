// The main program for Go solutions.
package main

// The imports have aliases, so that they cannot conflict with a name that the solution declares.
import (
	streetgridBufio "bufio"
	streetgridOS "os"
	streetgridDebug "runtime/debug"
	streetgridStrconv "strconv"
	streetgridStrings "strings"
)

func main() {
	streetgridDebug.SetMaxStack(256 << 20)
	input := streetgridBufio.NewReader(streetgridOS.NewFile(3, "input"))
	output := streetgridOS.NewFile(4, "output")
	output.WriteString("ready\n")
	for {
		line, err := input.ReadString('\n')
		if err != nil {
			return
		}
		var grid [][]int
		for _, digits := range streetgridStrings.Fields(line) {
			row := make([]int, len(digits))
			for column := range row {
				row[column] = int(digits[column] - '0')
			}
			grid = append(grid, row)
		}
		output.WriteString(streetgridComputeReply(grid) + "\n")
	}
}

func streetgridComputeReply(grid [][]int) (reply string) {
	if streetgridOS.Getenv("STREETGRID_CATCH_EXCEPTIONS") != "" {
		defer func() {
			if recover() != nil {
				reply = "exception"
			}
		}()
	}
	return streetgridStrconv.FormatBool(hasValidPath(grid))
}
