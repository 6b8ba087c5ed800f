package config

import (
	"errors"
	"fmt"
	"strings"
)

// A Subject is a service or a program that the project declares.
type Subject struct {
	// Source names its table in a message.
	Source    string
	IsService bool
	Name      string // may be empty
	Line      string
	// Flags are its other keys, by the flag's name, with their values as they would be typed.
	Flags map[string][]string
}

// A subjectTable's keys are flags, which this package does not know. Its values are whatever TOML can hold.
type subjectTable map[string]any

func (d document) subjects() ([]Subject, error) {
	services, err := convert(d.Service, "service", func(t subjectTable) (Subject, error) { return t.subject("serve") })
	if err != nil {
		return nil, err
	}
	programs, err := convert(d.Program, "program", func(t subjectTable) (Subject, error) { return t.subject("exec") })
	for i := range services {
		services[i].Source, services[i].IsService = fmt.Sprint("[[service]] number ", i+1), true
	}
	for i := range programs {
		programs[i].Source = fmt.Sprint("[[program]] number ", i+1)
	}
	return append(services, programs...), err
}

// subject takes the key that holds the package and its arguments.
func (t subjectTable) subject(lineKey string) (Subject, error) {
	s := Subject{Flags: map[string][]string{}}
	var ok bool
	if s.Line, ok = t[lineKey].(string); !ok {
		return s, fmt.Errorf(`it needs a package with its arguments, as in %s = "./cmd/app -v"`, lineKey)
	}
	if name, given := t["name"]; given {
		if s.Name, ok = name.(string); !ok || s.Name == "" || strings.ContainsAny(s.Name, "/ \t\n") {
			return s, errors.New(`its name must be one word without a slash, as in name = "api"`)
		}
	}
	for key, value := range t {
		if key == lineKey || key == "name" {
			continue
		}
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		flag := strings.ReplaceAll(key, "_", "-")
		for _, item := range list {
			switch item.(type) {
			case string, int64, float64, bool:
				s.Flags[flag] = append(s.Flags[flag], fmt.Sprint(item))
			default:
				return s, fmt.Errorf("%s takes text, a number, true or false, or a list of those", key)
			}
		}
	}
	return s, nil
}
