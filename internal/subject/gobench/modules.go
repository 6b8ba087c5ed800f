package gobench

type listedModule struct {
	Path, Version, Dir string
	Replace            *listedModule
}

// version is empty for a module in a folder. One that another module replaces is named with that one's path.
func (m *listedModule) version() string {
	switch {
	case m == nil:
		return ""
	case m.Replace == nil:
		return m.Version
	case m.Replace.Version == "" || m.Replace.Path == m.Path:
		return m.Replace.Version
	}
	return m.Replace.Path + "@" + m.Replace.Version
}

// moduleVersions has the version of each package's module, by its path.
func moduleVersions(packages []*listed) map[string]string {
	versions := map[string]string{}
	for _, p := range packages {
		if version := p.Module.version(); version != "" {
			versions[p.Module.Path] = version
		}
	}
	return versions
}
