package report

// Render writes one line for each item.
func Render(items []string) string {
	out := ""
	for _, item := range items {
		out += "<li>" + item + "</li>\n"
	}
	return out
}
