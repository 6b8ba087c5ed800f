package runstore

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/contend/contend/internal/result"
)

const (
	redacted   = "REDACTED"
	secretWord = `(?:token|secret|passw(?:or)?d|passphrase|credential|authorization|cookie|api[_-]?key|[_.-](?:key|pass|pwd|auth|dsn|pat)\b)`

	// A shorter value would be found by chance in ordinary text.
	minSecretLength = 6
)

var (
	secretName = regexp.MustCompile(`(?i)` + secretWord)

	secretSetting = regexp.MustCompile(`(?i)(` + secretWord + `[\w.-]*=)[^\s&;'"]+`)
	secretHeader  = regexp.MustCompile(`(?i)(\b(?:authorization|cookie|x-api-key): *)[^\r\n'"]+`)
	urlUser       = regexp.MustCompile(`(://)[^/\s'"]+(@)`)
	dsnPassword   = regexp.MustCompile(`(\w:)[^\s:@'"/]+(@(?:tcp|unix)\()`)
)

// A Redactor removes credentials from text before it is saved.
type Redactor struct{ known *strings.Replacer }

// NewRedactor learns the secret values among NAME=VALUE settings and command
// line arguments, so that it also finds them in a program's output.
func NewRedactor(settings, args []string) Redactor {
	var secrets []string
	for _, setting := range slices.Concat(settings, args) {
		if name, value, ok := strings.Cut(setting, "="); ok && secretName.MatchString(name) {
			secrets = append(secrets, value)
		}
	}
	for i := 1; i < len(args); i++ {
		if isSecretFlag(args[i-1]) {
			secrets = append(secrets, args[i])
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= minSecretLength {
			pairs = append(pairs, secret, redacted)
		}
	}
	return Redactor{strings.NewReplacer(pairs...)}
}

func isSecretFlag(arg string) bool {
	return strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") && secretName.MatchString(arg)
}

// Output redacts what a program printed.
func (r Redactor) Output(text string) string {
	text = r.known.Replace(text)
	text = urlUser.ReplaceAllString(text, "${1}"+redacted+"${2}")
	text = dsnPassword.ReplaceAllString(text, "${1}"+redacted+"${2}")
	return secretHeader.ReplaceAllString(text, "${1}"+redacted)
}

// Args redacts arguments or settings. Here a telling name is enough, however
// short the value.
func (r Redactor) Args(args []string) []string {
	var clean []string
	for i, arg := range args {
		if i > 0 && isSecretFlag(args[i-1]) && !strings.HasPrefix(arg, "-") {
			arg = redacted
		}
		clean = append(clean, secretSetting.ReplaceAllString(r.Output(arg), "${1}"+redacted))
	}
	return clean
}

// Failures redacts the output that failures quote.
func (r Redactor) Failures(failures []result.Failure) []result.Failure {
	clean := append([]result.Failure{}, failures...)
	for i := range clean {
		clean[i].Message = r.Output(clean[i].Message)
	}
	return clean
}

// Unmeasured redacts the reasons that benchmarks gave for skipping.
func (r Redactor) Unmeasured(unmeasured []result.Unmeasured) []result.Unmeasured {
	clean := append([]result.Unmeasured{}, unmeasured...)
	for i := range clean {
		clean[i].Detail = r.Output(clean[i].Detail)
	}
	return clean
}

// Findings redacts the source that findings quote.
func (r Redactor) Findings(findings []result.Finding) []result.Finding {
	clean := append([]result.Finding{}, findings...)
	for i := range clean {
		clean[i].Escape, clean[i].Source = r.Output(clean[i].Escape), slices.Clone(clean[i].Source)
		for n, line := range clean[i].Source {
			clean[i].Source[n].Text = r.Output(line.Text)
		}
	}
	return clean
}
