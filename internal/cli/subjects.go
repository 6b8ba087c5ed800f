package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/contend/contend/internal/cli/config"
	"github.com/contend/contend/internal/command/compare"
	"github.com/contend/contend/internal/subject/mainpkg"
)

// subjectFlags are the flags that choose services and programs, and say how they are run.
type subjectFlags struct {
	all                *pflag.FlagSet // the command's
	serve, exec, named []string
	// These hold what the command line says of every program, and of every service.
	programs, services *subjectSettings
}

// addSubjectFlags binds them. Call complete once they are parsed.
func addSubjectFlags(flags *pflag.FlagSet) *subjectFlags {
	s := &subjectFlags{all: flags, programs: newSubjectSettings(false), services: newSubjectSettings(true)}
	flags.StringArrayVar(&s.named, "subject", nil,
		"run only the service or program that "+config.Name+" declares by this `name`; may be repeated")
	flags.StringArrayVar(&s.exec, "exec", nil, "measure one run of a program, given as `'PACKAGE ARGS'`; may be repeated")
	s.programs.flags.VisitAll(flags.AddFlag)
	flags.StringArrayVar(&s.serve, "serve", nil,
		"measure a service, given as `'PACKAGE ARGS'`, with {addr} or {port} for where it listens")
	s.services.flags.VisitAll(flags.AddFlag)
	return s
}

// owns reports whether a flag is one of these.
func (s *subjectFlags) owns(f *pflag.Flag) bool {
	return f.Name == "subject" || f.Name == "exec" || f.Name == "serve" ||
		s.programs.flags.Lookup(f.Name) != nil || s.services.flags.Lookup(f.Name) != nil
}

// complete adds the subjects to options that have their Dir, Args and Seed, and whose record initRunRecord has started.
func (s *subjectFlags) complete(opts *compare.Options) error {
	asked := len(s.serve)+len(s.exec)+len(s.named) > 0
	choosesBenchmarks := s.all.Changed("bench") || s.all.Changed("old-bench")
	for _, line := range s.serve {
		if err := s.add(opts, config.Subject{Source: "--serve", IsService: true, Line: line}, ""); err != nil {
			return err
		}
	}
	for _, line := range s.exec {
		if err := s.add(opts, config.Subject{Source: "--exec", Line: line}, ""); err != nil {
			return err
		}
	}
	nameByArguments(opts.Subjects)
	if len(s.named) > 0 || !asked && !choosesBenchmarks {
		if err := s.addDeclared(opts); err != nil {
			return err
		}
	}
	opts.AlsoBenchmarks = choosesBenchmarks
	return cmp.Or(checkNames(opts.Subjects), s.checkUsed(opts.Subjects))
}

// addDeclared adds those that --subject names, or else all.
func (s *subjectFlags) addDeclared(opts *compare.Options) error {
	file, err := findConfig()
	if err != nil {
		return err
	}
	var names []string
	for _, declared := range file.Subjects {
		declared.Source = file.Path + ": " + declared.Source
		line, err := mainpkg.ParseLine(declared.Line)
		if err != nil {
			return fmt.Errorf("%s: %w", declared.Source, err)
		}
		dir := filepath.Dir(file.Path)
		declared.Name = cmp.Or(declared.Name, line.Name(dir))
		if names = append(names, declared.Name); len(s.named) > 0 && !slices.Contains(s.named, declared.Name) {
			continue
		}
		if err := s.add(opts, declared, dir); err != nil {
			return err
		}
	}
	for _, name := range s.named {
		if !slices.Contains(names, name) {
			return fmt.Errorf("--subject %s: %s declares %s", name, config.Name,
				cmp.Or(strings.Join(names, ", "), "none; 'contend help config' shows how to"))
		}
	}
	return nil
}

// add reads and checks all that a subject needs. declaredIn is the folder of its file, or empty for a flag's.
func (s *subjectFlags) add(opts *compare.Options, given config.Subject, declaredIn string) (err error) {
	subject := compare.Subject{Asked: declaredIn == "" || len(s.named) > 0}
	if subject.Line, err = mainpkg.ParseLine(given.Line); err != nil {
		return fmt.Errorf("%s: %w", given.Source, err)
	}
	if subject.Dir, err = filepath.EvalSymlinks(cmp.Or(declaredIn, opts.Dir)); err != nil {
		return err
	}
	subject.Name, subject.Flags = given.Name, []string{"--subject", given.Name}
	if declaredIn == "" {
		subject.Name, subject.Flags = subject.Line.Name(subject.Dir), []string{given.Source, given.Line}
	}
	typed, settings := s.programs, newSubjectSettings(given.IsService)
	if given.IsService {
		typed = s.services
	}
	subject.Flags = append(subject.Flags, typed.forRerun()...)
	if err = settings.fill(typed, given.Flags, declaredIn); err == nil {
		err = settings.describe(&subject, opts)
	}
	settings.flags.VisitAll(func(f *pflag.Flag) {
		for _, value := range valuesOf(f) {
			subject.Settings = append(subject.Settings, f.Name+"="+value)
		}
	})
	if err != nil && declaredIn != "" {
		return fmt.Errorf("%s: %w", given.Source, err)
	}
	opts.Subjects = append(opts.Subjects, subject)
	return err
}

// nameByArguments tells apart the subjects that would have one name.
func nameByArguments(subjects []compare.Subject) {
	count := map[string]int{}
	for _, s := range subjects {
		count[s.Name]++
	}
	for i, s := range subjects {
		if words := slices.Concat(s.Line.Env, s.Line.Args); count[s.Name] > 1 && len(words) > 0 {
			subjects[i].Name += "/" + strings.Join(words, " ")
		}
	}
}

func checkNames(subjects []compare.Subject) error {
	for i, s := range subjects {
		if slices.ContainsFunc(subjects[:i], func(other compare.Subject) bool { return other.Name == s.Name }) {
			return fmt.Errorf("two services or programs are called %s; give each a name of its own in %s",
				s.Name, config.Name)
		}
	}
	return nil
}

// checkUsed refuses a flag that would have no effect.
func (s *subjectFlags) checkUsed(subjects []compare.Subject) (err error) {
	for _, typed := range []*subjectSettings{s.programs, s.services} {
		if slices.ContainsFunc(subjects, func(s compare.Subject) bool { return (s.Service != nil) == typed.isService() }) {
			continue
		}
		advice := "a program; name one with --exec './cmd/tool input.txt'"
		if typed.isService() {
			advice = "a service; name one with --serve './cmd/api -addr {addr}'"
		}
		typed.visitGiven(func(f *pflag.Flag) { err = cmp.Or(err, fmt.Errorf("--%s is for %s", f.Name, advice)) })
	}
	return err
}
