package secret

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/glob"
)

const (
	// minLength keeps values such as "true" or "admin" from being masked
	// wherever they turn up as ordinary words.
	minLength = 8

	// maxFile is the size beyond which a file is data rather than settings.
	maxFile = 64 << 10
)

// A collection is the secrets found so far.
type collection struct {
	secrets []*secret
	seen    map[string]bool
}

func (c *collection) add(origin, value string) {
	if value = strings.TrimSpace(value); len(value) < minLength || c.seen[value] {
		return
	}
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	c.seen[value] = true
	c.secrets = append(c.secrets, &secret{origin: origin, value: value})

	// A program may print a value after it has taken it apart or decoded it.
	for line := range strings.Lines(strings.ReplaceAll(value, `\n`, "\n")) {
		if !strings.HasPrefix(line, "-----") {
			c.add(origin, line)
		}
	}
	if scheme, token, _ := strings.Cut(value, " "); oneOf(strings.ToUpper(scheme), "BEARER BASIC TOKEN") {
		c.add(origin, token)
	}
	if decoded, err := url.PathUnescape(value); err == nil {
		c.add(origin, decoded)
	}
}

func (c *collection) variable(name, value string) {
	if isSecret(name, value) {
		c.add(name, value)
	}
	c.embedded(value, func(string) string { return name })
}

var (
	userInfo = text.LazyRegexp(
		`://([^\s:/@"]*):([^\s/"]+|[^\s@"]+)@|([^\s:/@"=]+):(\S+)@(?:tcp|unix)\(|://([^\s:/@"]{20,})@`)
	port     = text.LazyRegexp(`^\d+/`)
	keyBlock = text.LazyRegexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?-----END [A-Z ]*-----`)

	settingName  = text.LazyRegexp(`([\w.-]+)["']?[ \t]*[=:][ \t]*`)
	settingValue = text.LazyRegexp(`^(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|\{([^{}"\n]*)\}|((?i:bearer |basic )?\S+))`)
)

// embedded finds the secrets that are part of a text: passwords in URLs, private
// keys, and the settings of connection strings, .env files, JSON, YAML and the
// like. Origin is given the setting's name, if there is one.
func (c *collection) embedded(text string, origin func(setting string) string) {
	if strings.Contains(text, "@") {
		for _, m := range userInfo().FindAllStringSubmatch(text, -1) {
			switch user, password := m[1]+m[3], m[2]+m[4]+m[5]; {
			case port().MatchString(password): // and the @ is in the path
			case len(password) < minLength:
				c.add(origin(""), user+":"+password)
			default:
				c.add(origin(""), password)
			}
		}
	}
	if strings.Contains(text, "PRIVATE KEY") {
		for _, block := range keyBlock().FindAllString(text, -1) {
			c.add(origin(""), block)
		}
	}
	if !strings.ContainsAny(text, "=:") {
		return
	}
	for _, at := range settingName().FindAllStringSubmatchIndex(text, -1) {
		name := text[at[2]:at[3]]
		isPassword := strings.EqualFold(name, "pwd") || name == "sig" // of ODBC, and of Azure's signed URLs
		if name == "key" || !isPassword && !isSecret(name, "") {
			continue
		}
		m := settingValue().FindStringSubmatch(text[at[1]:])
		if m == nil {
			continue
		}
		unquoted, _ := strconv.Unquote(m[0])
		// Whether a separator ends a bare value depends on the format, so take both.
		bare := m[4]
		if end := strings.IndexAny(bare, `;&,"`); end >= 0 {
			bare = bare[:end]
		}
		for _, value := range []string{cmp.Or(m[1:]...), unquoted, bare} {
			if isReference := strings.HasPrefix(value, "${"); !isReference && !isPlace(name, value) {
				c.add(origin(name), value)
			}
		}
	}
}

// files reads a working tree's .env files, and those that the patterns name.
func (c *collection) files(dir string, patterns []string) {
	patterns = append([]string{".env", ".env.*"}, patterns...)
	root := os.DirFS(dir)
	_ = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error { // what we cannot read, no check can
		switch {
		case err != nil || name == ".":
		case entry.IsDir():
			if oneOf(entry.Name(), ".git node_modules .venv venv vendor target") || !glob.MayMatchBelow(patterns, name) {
				return fs.SkipDir
			}
		case oneOf(path.Ext(name), ".example .sample .template .dist"):
		case glob.Match(patterns, name), glob.Match(patterns, path.Dir(name)):
			c.file(root, name)
		}
		return nil
	})
}

func (c *collection) file(root fs.FS, name string) {
	if info, err := fs.Stat(root, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return
	}
	data, _ := fs.ReadFile(root, name)
	text := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if strings.Contains(text, "\x00") {
		return
	}
	if isBareValue := !strings.ContainsAny(text, " \n"); isBareValue && isSecret(name, text) {
		c.add(name, text)
	}
	c.embedded(text, func(setting string) string { return strings.TrimPrefix(setting+" in "+name, " in ") })
}
