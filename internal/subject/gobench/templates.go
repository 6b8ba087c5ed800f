package gobench

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"github.com/contend/contend/internal/source/layout"
)

const (
	// canRelink says that a layout.Template may know this system's programs.
	canRelink = runtime.GOOS == "linux" && runtime.GOARCH == "amd64"
	// maxTemplateBytes bounds the disk that the templates of one run take. Later stages use the linker.
	maxTemplateBytes = 2 << 30
	// templateSeed is the layout in which templates are linked.
	templateSeed = 0
)

func (p *Program) templatePath() string { return filepath.Join(p.workDir, "template") }
func (p *Program) sitesPath() string    { return filepath.Join(p.workDir, "sites") }

// makeTemplates links each program once, so that its layouts can be made without the linker. That rests on
// tables which any Go release may change, so it must first give the very bytes that the linker does.
func (s *Stage) makeTemplates(ctx context.Context) error {
	if !canRelink || !s.plan.HasFixedEnds() || s.Linkers.templateBytes.Load() > maxTemplateBytes {
		return errors.ErrUnsupported
	}
	s.templateOffsets = s.plan.Offsets(templateSeed, layout.NoShift)
	err := s.eachProgram(func(i int, p *Program) error {
		if err := s.linkAt(ctx, p, s.templateOffsets[i], p.templatePath(), layout.SitesVariable+"="+p.sitesPath()); err != nil {
			return err
		}
		for _, path := range []string{p.templatePath(), p.sitesPath()} {
			info, err := os.Stat(path)
			if err != nil {
				return err
			}
			s.Linkers.templateBytes.Add(info.Size())
		}
		return nil
	})
	if err == nil {
		err = s.checkTemplate(ctx)
	}
	if err != nil {
		s.dropTemplates()
	}
	return err
}

func (s *Stage) checkTemplate(ctx context.Context) error {
	p, offsets := s.Programs[0], s.plan.SpreadOut(templateSeed)[0]
	path := p.templatePath() + ".check"
	defer func() { _ = os.Remove(path) }()
	if err := s.linkAt(ctx, p, offsets, path); err != nil {
		return err
	}
	linked, readErr := os.ReadFile(path)
	relinked, err := s.relinked(0, offsets)
	if err == nil && !bytes.Equal(linked, relinked) {
		err = errors.New("the linker makes another program than the template does")
	}
	return errors.Join(readErr, err)
}

func (s *Stage) dropTemplates() {
	s.templateOffsets = nil
	for _, p := range s.Programs {
		if p.workDir != "" {
			_, _ = os.Remove(p.templatePath()), os.Remove(p.sitesPath())
		}
	}
}

func (s *Stage) relinked(program int, offsets []int64) ([]byte, error) {
	p := s.Programs[program]
	binary, binaryErr := os.ReadFile(p.templatePath())
	sites, sitesErr := os.ReadFile(p.sitesPath())
	if err := errors.Join(binaryErr, sitesErr); err != nil {
		return nil, err
	}
	template := layout.Template{Functions: s.plan.Functions(program), Offsets: s.templateOffsets[program], Sites: sites}
	return binary, template.Relink(binary, offsets)
}

func (s *Stage) relink(program int, offsets []int64, path string) error {
	binary, err := s.relinked(program, offsets)
	if err != nil {
		return err
	}
	return writeExecutable(path, binary)
}
