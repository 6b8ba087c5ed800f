package csvsum

import (
	"strconv"
	"strings"
)

func fields(line []byte) map[string]string {
	record := map[string]string{}
	for pair := range strings.SplitSeq(string(line), ",") {
		parts := strings.Split(pair, "=")
		record[parts[0]] = parts[1]
	}
	return record
}

// Total adds up the amounts, and keeps the records.
func Total(lines [][]byte) (total int, records []map[string]string) {
	for _, line := range lines {
		record := fields(line)
		n, _ := strconv.Atoi(record["amount"])
		total, records = total+n, append(records, record)
	}
	return total, records
}
