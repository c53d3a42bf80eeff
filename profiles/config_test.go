package profiles

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/eks-cred/eks-cred/internal/problem"
)

func resolveProfile(config *Config, name string) (Plan, error) {
	return config.Resolve(Request{Cluster: Cluster{Name: "prod"}, Profile: name}, nil)
}

func utf16LE(text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

// What can be compared with the AWS CLI is in e2e/differential_test.go.
func TestReadingProfiles(t *testing.T) {
	const at = "bad-config: ~/.aws/config:"
	base, role := "[profile base]\n"+keys("BASE"), "role_arn = "+roleARN(here, "R")+"\n"
	chained := base + "[profile p]\n" + role + "source_profile = base\n"
	session := "[sso-session s]\nsso_start_url = https://corp.awsapps.com/start\nsso_region = us-east-1\n"
	ssoRole := "[profile p]\nsso_session = s\nsso_account_id = " + here + "\nsso_role_name = R\n"
	for name, c := range map[string]struct{ config, want string }{
		"UTF-16":                   {utf16LE("\uFEFF" + chained), "keys BASE > R"},
		"UTF-16 appended":          {base + utf16LE(roleProfile("p", here, "R", "base")), "keys BASE > R"},
		"Latin-1":                  {"[profile caf\xe9]\n" + keys("K") + roleProfile("p", here, "R", "caf\xe9"), "keys K > R"},
		"decomposed accent":        {"[profile caf\u00e9]\n" + keys("K") + roleProfile("p", here, "R", "cafe\u0301"), "keys K > R"},
		"CR":                       {strings.ReplaceAll(chained, "\n", "\r"), "keys BASE > R"},
		"no-break spaces":          {strings.ReplaceAll(chained, " ", "\u00A0"), "keys BASE > R"},
		"two files joined":         {base + "\uFEFF" + roleProfile("p", here, "R", "base"), "keys BASE > R"},
		"capital heading":          {"[Profile p]\n" + keys("K"), "keys K"},
		"indented after empty":     {base + "[profile p]\nregion =\n  " + role + "  source_profile = base\n", "keys BASE > R"},
		"value on the next line":   {base + "[profile p]\nrole_arn =\n  " + roleARN(here, "R") + "\nsource_profile = base\n", "keys BASE > R"},
		"command over two lines":   {"[profile p]\ncredential_process = vault\n  --a=b\n", "process vault|--a=b"},
		"command with a comment":   {"[profile p]\ncredential_process = vault x # why\n", "process vault|x"},
		"a script stays as it is":  {"[profile p]\ncredential_process = sh -c \"~/get https://x\"\n", "process sh|-c|~/get https://x"},
		"another profile is junk":  {"[profile q\njunk\n" + chained, "keys BASE > R"},
		"another's keys conflict":  {chained + "[profile q]\n" + keys("A") + keys("B"), "keys BASE > R"},
		"conflicting keys":         {"[profile p]\n" + keys("A") + keys("B"), at + "4: aws_access_key_id was already set"},
		"a broken source":          {base + "junk\n" + roleProfile("p", here, "R", "base"), at + "4: this line"},
		"unclosed heading":         {"[profile p\n" + keys("K"), at + "1: the heading"},
		"a wrapped secret":         {"[profile p]\n" + keys("K") + "  more\n", at + "3: the value"},
		"no secret":                {"[profile p]\naws_access_key_id = K\n", at + "2:"},
		"not a role":               {base + "[profile p]\nrole_arn = Admin\nsource_profile = base\n", at + "5: role_arn"},
		"no source":                {"[profile p]\n" + role, `no-credentials: profile "p" (~/.aws/config:2) has nothing to assume`},
		"empty source":             {"[profile e]\n" + roleProfile("p", here, "R", "e"), `no-credentials: profile "e" (~/.aws/config:1) has no credentials`},
		"two sources":              {chained + "credential_source = Environment\n", at + "7:"},
		"unknown source":           {"[profile p]\n" + role + "credential_source = Ec2\n", at + "3:"},
		"absent source":            {"[profile p]\n" + role + "credential_source = Environment\n", "no-credentials"},
		"short duration":           {chained + "duration_seconds = 60\n", at + "7:"},
		"session name with spaces": {chained + "role_session_name = a b\n", at + "7:"},
		"open quote":               {"[profile p]\ncredential_process = vault \"x\n", at + "2:"},
		"loop":                     {roleProfile("p", here, "R", "q") + roleProfile("q", here, "R", "p"), at + "6: the role chain loops: p → q → p"},
		"missing session":          {ssoRole, at + "2: there is no [sso-session s]"},
		"session disagrees":        {session + ssoRole + "sso_region = eu-west-1\n", at + "8:"},
		"short account":            {ssoProfile("p", "123", "R"), at + "4:"},
	} {
		t.Run(name, func(t *testing.T) {
			plan, err := resolveProfile(setup{config: c.config}.load(t), "p")
			checkOutcome(t, plan, err, c.want)
		})
	}
}

func TestKeysBeforeAnyHeading(t *testing.T) {
	config := setup{credentials: "\n" + keys("LOST") + "[p]\n" + keys("P")}.load(t)
	plan, err := resolveProfile(config, "default")
	checkOutcome(t, plan, err, "bad-config: ~/.aws/credentials:2: aws_access_key_id comes before any heading")
	plan, err = resolveProfile(config, "p")
	checkOutcome(t, plan, err, "keys P")
}

func TestMissingProfileHints(t *testing.T) {
	for want, s := range map[string]setup{
		"write the heading as [profile prod]": {config: "[prod]\n"},
		"write the heading as [prod]":         {credentials: "[profile prod]\n"},
		`did you mean "Prod"?`:                {config: "[profile Prod]\n"},
		"the profiles are other":              {config: "[profile other]\n"},
		"which has no profiles":               {},
	} {
		_, err := resolveProfile(s.load(t), "prod")
		if failure := problem.From(err); failure.Code != problem.ProfileNotFound || !strings.Contains(failure.Fixes[0], want) {
			t.Errorf("got %+v, want the fix %q", *failure, want)
		}
	}
}

func TestChainDepth(t *testing.T) {
	text := "[profile p0]\n" + keys("K")
	for i := range 11 {
		text += roleProfile(fmt.Sprint("p", i+1), here, "R", fmt.Sprint("p", i))
	}
	config := setup{config: text}.load(t)
	plan, err := resolveProfile(config, "p10")
	checkOutcome(t, plan, err, "keys K"+strings.Repeat(" > R", 10))
	plan, err = resolveProfile(config, "p11")
	checkOutcome(t, plan, err, `bad-config: ~/.aws/config:34: the role chain of profile "p11" is more than 10 deep`)
}

func TestInstanceMetadataGetsAtMostAMinute(t *testing.T) {
	for seconds, want := range map[string]time.Duration{"0": time.Second, "59": 59 * time.Second, "61": time.Minute} {
		plan, err := resolveProfile(setup{config: "[profile p]\nmetadata_service_timeout = " + seconds}.load(t), "p")
		if instance, _ := plan.Source.(Instance); err != nil || instance.Timeout != want {
			t.Errorf("%s gives %s and the error %v, want %s", seconds, instance.Timeout, err, want)
		}
	}
}

func TestFileSizeLimit(t *testing.T) {
	for _, name := range []string{"config", "credentials", "rules.yaml"} {
		env := setup{config: "#", credentials: "#", rules: "#", env: keysHere}.write(t)
		if err := os.Truncate(filepath.Join(env.Home, ".aws", name), maxFileSize+1); err != nil {
			t.Fatal(err)
		}
		config, err := Load(env)
		if err == nil {
			_, err = config.Resolve(Request{Cluster: prod()}, nil)
		}
		checkOutcome(t, Plan{}, err, "bad-config: cannot read ~/.aws/"+name+": it is larger than 16 MB")
	}
}

func TestDirectoryIsAnEmptyFile(t *testing.T) {
	env := setup{credentials: "[p]\n" + keys("K")}.write(t)
	writeFile(t, filepath.Join(env.Home, ".aws", "config", "inside"), "")
	plan, err := resolveProfile(mustLoad(t, env), "p")
	checkOutcome(t, plan, err, "keys K")
}

func TestForbiddenFile(t *testing.T) {
	if runtime.GOOS == "windows" || os.Getuid() == 0 {
		t.Skip("file modes do not stop this user")
	}
	const refusal = "bad-config: cannot read ~/.aws/config: permission denied"
	env := setup{config: admin}.write(t)
	if err := os.Chmod(filepath.Join(env.Home, ".aws", "config"), 0); err != nil {
		t.Fatal(err)
	}
	_, err := Load(env)
	checkOutcome(t, Plan{}, err, refusal)

	env.Getenv = variables(keysHere)
	plan, err := mustLoad(t, env).Resolve(Request{Cluster: prod()}, nil)
	checkOutcome(t, plan, err, "keys HERE")
	plan, err = resolveProfile(mustLoad(t, env), "admin")
	checkOutcome(t, plan, err, refusal)
}

func TestReadingIsToldOfMissingFiles(t *testing.T) {
	env := setup{}.write(t)
	var got []string
	env.Reading = func(path string) { got = append(got, filepath.Base(path)) }
	mustLoad(t, env)
	if want := []string{"config", "credentials", ".boto", "rules.yaml"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSettings(t *testing.T) {
	const config = "[profile p]\nservices = local\nendpoint_url = https://all\nca_bundle = /ca.pem\nuse_fips_endpoint = True\n" +
		"[services local]\nsts =\n  endpoint_url = https://sts\nsso =\n  endpoint_url = https://sso\n"
	for env, want := range map[string]Settings{
		"AWS_ENDPOINT_URL_SSO=https://env": {CABundle: "/ca.pem", FIPS: true, Endpoints: Endpoints{
			STS: "https://sts", SSO: "https://env", OIDC: "https://all", SignIn: "https://all", EKS: "https://all",
		}},
		"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true AWS_USE_FIPS_ENDPOINT=false AWS_CA_BUNDLE=/b": {CABundle: "/b"},
	} {
		if plan, err := resolveProfile(setup{config: config, env: env}.load(t), "p"); err != nil || plan.Settings != want {
			t.Errorf("%s: got %+v, %v", env, plan.Settings, err)
		}
	}
}

func TestListings(t *testing.T) {
	config := setup{config: admin + "region = EU-west-1\n" + dev, credentials: "[k]\n" + keys("K")}.load(t)
	var got []string
	for _, p := range config.Profiles() {
		got = append(got, fmt.Sprintf("%s,%d,%s,%s", p.Name, p.Origin.Line, p.Account, p.Region))
	}
	if want := []string{"admin,1," + here + ",eu-west-1", "dev,7," + elsewhere + ",", "k,1,,"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if logins := config.SSOLogins(); len(logins) != 1 || !slices.Equal(logins[0].Profiles, []string{"admin", "dev"}) {
		t.Errorf("got %+v", logins)
	}
}

func TestPlanPrintsNoSecret(t *testing.T) {
	plan, err := resolveProfile(setup{credentials: "[p]\n" + keys("K") + "aws_session_token = hush\n"}.load(t), "p")
	if err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(plan)
	if text := fmt.Sprintf("%v %+v %#v %s", plan, plan.Source, plan, data); err != nil || strings.Contains(text, "hush") {
		t.Errorf("got %s, %v", text, err)
	}
}
