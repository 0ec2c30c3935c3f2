// Package secret hides the values of secret-looking environment variables.
package secret

import (
	"bytes"
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/diag"
)

// minLength keeps values such as "true" or "admin" from being masked wherever
// they turn up as ordinary words.
const minLength = 8

// A Masker replaces known secrets with "***".
type Masker struct{ values []string }

// New returns a Masker for this process's environment and the extra KEY=value
// pairs.
func New(extra ...string) Masker {
	var values []string
	for _, entry := range slices.Concat(os.Environ(), extra) {
		name, value, _ := strings.Cut(entry, "=")
		if password := urlPassword(value); password != "" {
			values = append(values, password)
		}
		if secretName(name) && !isPath(value) {
			quoted := strconv.Quote(value) // as it stands in a JSON log
			values = append(values, value, quoted[1:len(quoted)-1])
			for line := range strings.Lines(value) {
				values = append(values, strings.TrimSpace(line))
			}
		}
	}
	values = slices.DeleteFunc(values, func(v string) bool { return len(v) < minLength })
	// The longest goes first, or a secret that holds another would be left half shown.
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return Masker{values: slices.Compact(values)}
}

// Mask hides this process's secrets in s.
func Mask(s string) string { return New().Mask(s) }

// Mask hides the secrets in s.
func (m Masker) Mask(s string) string {
	for _, value := range m.values {
		if len(s) >= len(value) && strings.Contains(s, value) {
			s = strings.ReplaceAll(s, value, "***")
		}
	}
	return s
}

// Bytes hides the secrets in b, which it does not modify.
func (m Masker) Bytes(b []byte) []byte {
	for _, value := range m.values {
		if bytes.Contains(b, []byte(value)) {
			b = bytes.ReplaceAll(b, []byte(value), []byte("***"))
		}
	}
	return b
}

// Diagnostics hides the secrets in findings, in place.
func (m Masker) Diagnostics(ds []diag.Diagnostic) {
	if len(m.values) == 0 {
		return
	}
	for i := range ds {
		d := &ds[i]
		for _, field := range []*string{&d.Message, &d.Source, &d.Test, &d.Rule, &d.File} {
			*field = m.Mask(*field)
		}
		for j := range d.Notes {
			d.Notes[j] = m.Mask(d.Notes[j])
		}
		for j := range d.Related {
			d.Related[j].Message = m.Mask(d.Related[j].Message)
		}
	}
}

func secretName(name string) bool {
	name = strings.ToUpper(name)
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false // the name of a git setting
	}
	for word := range strings.SplitSeq(name, "_") {
		switch word {
		case "KEY", "PASS", "AUTH", "AUTHORIZATION", "PAT", "COOKIE", "DSN", "WEBHOOK":
			return true
		}
		for _, ending := range []string{"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "CREDENTIAL", "CREDENTIALS"} {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
	}
	return strings.HasSuffix(name, "_PWD")
}

// isPath recognises variables that only say where a secret is kept.
func isPath(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Lstat(value)
	return err == nil
}

func urlPassword(value string) string {
	if !strings.Contains(value, "@") {
		return ""
	}
	u, err := url.Parse(value)
	if err != nil {
		return ""
	}
	password, _ := u.User.Password()
	return password
}
