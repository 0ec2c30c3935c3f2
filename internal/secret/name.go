package secret

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag/text"
)

// isSecret judges a variable or a setting by its name, whose words may be run together.
func isSecret(name, value string) bool {
	name = strings.ToUpper(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return r < 'A' || r > 'Z' })
	if !slices.ContainsFunc(words, isSecretWord) || name == "PWD" || strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	describesOne := oneOf(words[len(words)-1], `FILE PATH DIR SOCK NAME TYPE MODE METHOD PROVIDER BACKEND ALGORITHM
		HOST DOMAIN REGION USER USERNAME EMAIL ENABLED LENGTH TTL TIMEOUT EXPIRY`)
	isOtherKey := oneOf(strings.Join(words[max(len(words)-2, 0):], ""), "PUBLICKEY CACHEKEY SORTKEY PARTITIONKEY PROJECTKEY")
	return !describesOne && !isOtherKey && !isPlace(name, value)
}

func isSecretWord(word string) bool {
	for _, ordinary := range []string{
		"MONKEY", "DONKEY", "TURKEY", "HOCKEY", "JOCKEY", "WHISKEY", "HOTKEY", "TURNKEY", "VALKEY", "PUBKEY",
		"BYPASS", "COMPASS", "ASKPASS", "OLDPWD", "TOKENIZE", "SECRETAR",
	} {
		word = strings.ReplaceAll(word, ordinary, "_")
	}
	within := []string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "ACCESSKEY", "PRIVATEKEY"}
	endings := []string{"KEY", "KEYS", "PASS", "PWD", "AUTH", "AUTHORIZATION", "CREDS", "COOKIE", "DSN", "WEBHOOK", "WEBHOOKURL"}
	return word == "PAT" || word == "PW" || text.ContainsAny(word, within...) ||
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// isPlace recognises a value that only says where a secret is kept or used.
func isPlace(name, value string) bool {
	if filepath.IsAbs(value) {
		_, err := os.Lstat(value)
		return err == nil
	}
	name = strings.ToUpper(name)
	isEndpoint := strings.Contains(name, "AUTH") || strings.Contains(name, "TOKEN_")
	return isEndpoint && strings.Contains(value, "://") && !strings.ContainsAny(value, "?#") && !strings.Contains(name, "HOOK")
}

func oneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
