package store

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/contend/contend/internal/run/result"
)

const (
	redacted = "REDACTED"

	// A shorter value would be found by chance in ordinary text.
	minSecretLength = 6
)

// A Redactor removes credentials from text before it is saved or printed.
// Its zero value changes nothing. Redacting twice gives what redacting once does.
type Redactor struct {
	// known replaces every value that was learned. distinctive leaves out ordinary
	// words: the password "postgres" must not turn --tags=postgres into nonsense.
	known, distinctive *strings.Replacer
	aliases            *aliases
}

// aliases keep apart the benchmarks whose names differ only in a credential.
type aliases struct {
	mu      sync.Mutex
	bearers map[string][]string // of each redacted name
}

// NewRedactor learns the secret values among NAME=VALUE settings and command
// line arguments, so that it also finds them in a program's output.
func NewRedactor(settings, args []string) Redactor {
	var secrets []string
	for _, setting := range slices.Concat(settings, args) {
		if name, value, ok := cutSetting(setting); ok && isSecret(name, value) {
			secrets = append(secrets, value)
		}
		for _, at := range findSecrets(setting, false) {
			secret := setting[at.from:at.to]
			if strings.HasSuffix(setting[:at.from], "://") {
				_, secret, _ = strings.Cut(secret, ":") // a user's name may be anywhere
			}
			secrets = append(secrets, secret)
		}
	}
	for i := 1; i < len(args); i++ {
		if isSecretFlag(args[i-1], args[i]) {
			secrets = append(secrets, args[i])
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var known, distinctive []string
	for _, secret := range secrets {
		if len(secret) < minSecretLength {
			continue
		}
		known = append(known, secret, redacted)
		if !ordinaryValue.MatchString(secret) {
			distinctive = append(distinctive, secret, redacted)
		}
	}
	return Redactor{
		known: strings.NewReplacer(known...), distinctive: strings.NewReplacer(distinctive...),
		aliases: &aliases{bearers: map[string][]string{}},
	}
}

var settingName = regexp.MustCompile(`^(?:--?[\w-]*env=)?[\w.-]+=`)

// cutSetting splits NAME=VALUE, -flag=VALUE or --new-env=NAME=VALUE. The value may hold spaces.
func cutSetting(setting string) (name, value string, ok bool) {
	name = settingName.FindString(setting)
	return name, setting[len(name):], name != ""
}

func isSecretFlag(flag, next string) bool {
	takesNext := strings.HasPrefix(flag, "-") && !strings.ContainsAny(flag, "= ") && !strings.HasPrefix(next, "-")
	return takesNext && isSecret(flag, next)
}

// Text redacts text that must otherwise stay exact, such as a path or a message of ours.
func (r Redactor) Text(text string) string { return r.redact(text, false) }

func (r Redactor) redact(text string, inName bool) string {
	if r.known == nil {
		return text
	}
	return r.distinctive.Replace(blankOut(text, findSecrets(text, inName)))
}

// Output redacts what a program printed.
func (r Redactor) Output(text string) string {
	if r.known == nil {
		return text
	}
	// Known values go first, since one may hold a space or a quote, at which a shape ends.
	return r.known.Replace(r.Text(r.distinctive.Replace(text)))
}

// Name redacts a benchmark's name, with or without its prefix. Names that
// would become alike are numbered, as go test numbers them.
func (r Redactor) Name(name string) string {
	top, sub, _ := strings.Cut(name, "/")
	clean := r.redact(sub, true)
	if clean == sub || strings.Contains(sub, redacted) {
		return name
	}
	r.aliases.mu.Lock()
	defer r.aliases.mu.Unlock()
	if !slices.Contains(r.aliases.bearers[clean], sub) {
		r.aliases.bearers[clean] = append(r.aliases.bearers[clean], sub)
	}
	if number := slices.Index(r.aliases.bearers[clean], sub); number > 0 {
		clean += fmt.Sprintf("#%02d", number)
	}
	return top + "/" + clean
}

// Selector cuts a benchmark's name before its first part that holds a credential.
// Unlike a redacted name, what is left still selects the benchmark.
func (r Redactor) Selector(name string) string {
	parts, clean := strings.Split(name, "/"), strings.Split(r.Name(name), "/")
	if slices.Equal(parts, clean) {
		return name
	}
	kept := 0
	for kept < min(len(parts), len(clean)) && parts[kept] == clean[kept] && parts[kept] != "" {
		kept++
	}
	return strings.Join(parts[:kept], "/")
}

// ID redacts the name in an ID.
func (r Redactor) ID(id result.ID) result.ID {
	id.Benchmark = r.Name(id.Benchmark)
	return id
}

// Args redacts arguments or settings. Here a telling name is enough, however
// short the value.
func (r Redactor) Args(args []string) []string {
	var clean []string
	for i, arg := range args {
		if name, value, ok := cutSetting(arg); ok && isSecret(name, value) {
			arg = name + redacted
		} else if i > 0 && isSecretFlag(args[i-1], arg) {
			arg = redacted
		}
		clean = append(clean, r.Text(arg))
	}
	return clean
}

// Redact takes the credentials out of every text in a result, so that a field
// that is added later cannot leak. It changes nothing that the result points to.
func Redact[R any](r Redactor, res *R) {
	r.walk(reflect.ValueOf(res).Elem(), r.Text)
}

// exactFields hold what must open or run as it stands, and was redacted when it was made.
var exactFields = []string{"Folder", "Profiles", "Runs", "Rerun", "Code"}

// walk redacts a settable value, and replaces what it points to by redacted copies.
func (r Redactor) walk(v reflect.Value, redact func(string) string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(redact(v.String()))
	case reflect.Pointer:
		if !v.IsNil() {
			copied := reflect.New(v.Type().Elem())
			copied.Elem().Set(v.Elem())
			r.walk(copied.Elem(), redact)
			v.Set(copied)
		}
	case reflect.Slice:
		if v.Len() > 0 {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		}
		for i := range v.Len() {
			r.walk(v.Index(i), redact)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			switch field := v.Type().Field(i); {
			case !field.IsExported() || slices.Contains(exactFields, field.Name):
			case strings.HasSuffix(field.Name, "Benchmark"):
				r.walk(v.Field(i), r.Name)
			case field.Name == "Label": // of a point, it is a part of a benchmark's name
				r.walk(v.Field(i), func(label string) string { return r.redact(label, true) })
			default:
				r.walk(v.Field(i), r.Text)
			}
		}
	}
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
		clean[i].Evidence, clean[i].Remedy = r.Output(clean[i].Evidence), r.Output(clean[i].Remedy)
		clean[i].Escape, clean[i].Source = r.Output(clean[i].Escape), slices.Clone(clean[i].Source)
		for n, line := range clean[i].Source {
			clean[i].Source[n].Text = r.Output(line.Text)
		}
	}
	return clean
}

// IsRedacted reports whether a credential was taken out of a name.
func IsRedacted(name string) bool { return strings.Contains(name, redacted) }
