package ledger

func digest(entry []byte) (sum uint64) {
	for _, c := range entry {
		sum = sum*1099511628211 ^ uint64(c)
	}
	return sum
}

func Append(log []uint64, entry []byte) []uint64 {
	if len(log) > 0 && log[len(log)-1] == digest(entry) {
		return log
	}
	return append(log, digest(entry))
}
