package sshconfig

import (
	"fmt"
	"os"
	"os/user"
	"regexp"
	"strconv"
	"strings"

	"github.com/mitchellh/go-homedir"
)

// tokens maps the letter after a % to its value.
type tokens map[string]string

var tokenPattern = regexp.MustCompile(`%.?|\$\{[^}]*\}`)

// expand replaces the % tokens in a value, and the ${NAME} of environment variables if withVariables is true.
func expand(text string, known tokens, withVariables bool) (_ string, err error) {
	expanded := tokenPattern.ReplaceAllStringFunc(text, func(token string) string {
		if token == "%%" {
			return "%"
		}
		if letter, ok := strings.CutPrefix(token, "%"); ok {
			value, ok := known[letter]
			if !ok {
				err = fmt.Errorf("has the token %s, which is not supported there. Write out its value", token)
			}
			return value
		}
		if !withVariables {
			return token
		}
		value, ok := os.LookupEnv(strings.Trim(token, "${}"))
		if !ok {
			err = fmt.Errorf("has %s, which is not set in the environment", token)
		}
		return value
	})
	return expanded, err
}

// proxyTokens are those of ProxyJump and ProxyCommand.
func (h Host) proxyTokens(alias string) tokens {
	return tokens{"h": h.HostName, "n": alias, "p": strconv.Itoa(h.Port), "r": h.User}
}

// pathTokens are those of IdentityFile.
func (h Host) pathTokens(alias string) tokens {
	all := h.proxyTokens(alias)
	all["i"] = strconv.Itoa(os.Getuid())
	all["u"] = localUser()
	if home, err := homedir.Dir(); err == nil {
		all["d"] = home
	}
	if name, err := os.Hostname(); err == nil {
		all["l"] = name
		all["L"], _, _ = strings.Cut(name, ".")
	}
	return all
}

// localUser returns "" if the user has no name, as in some containers.
func localUser() string {
	current, err := user.Current()
	if err != nil {
		return ""
	}
	return current.Username[strings.LastIndexByte(current.Username, '\\')+1:] // Windows puts the domain first.
}
