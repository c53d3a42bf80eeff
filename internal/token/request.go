package token

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/eks-cred/eks-cred/cache"
	"github.com/eks-cred/eks-cred/internal/call"
	"github.com/eks-cred/eks-cred/internal/creds"
	"github.com/eks-cred/eks-cred/internal/host"
	"github.com/eks-cred/eks-cred/internal/kubeapi"
	"github.com/eks-cred/eks-cred/internal/problem"
	"github.com/eks-cred/eks-cred/profiles"
)

// A Request is everything that a caller says about a token. What it marshals
// is part of the cache's key.
type Request struct {
	Who       profiles.Request `json:"who"`
	ClusterID string           `json:"clusterId,omitempty"` // signed in place of the name, on Outposts
	Endpoint  kubeapi.Endpoint `json:"endpoint,omitzero"`   // if the client told it
	Verify    bool             `json:"verify,omitempty"`
	Deadline  time.Time        `json:"deadline,omitzero"` // which no token outlasts

	Naming        creds.Naming `json:"naming,omitzero"`
	CABundle      string       `json:"caBundle,omitempty"`
	SkipTLSVerify bool         `json:"skipTlsVerify,omitempty"`

	Wait    time.Duration `json:"-"`
	Refresh bool          `json:"-"`
	// ClientPID is the process that runs the plugin, and may run it again. It is zero by hand.
	ClientPID int `json:"-"`

	// rechecks has a cached token tried on the cluster too. A run of Terraform
	// makes few calls, and would drop the explanation of a second one.
	rechecks    bool
	hidesStderr bool         // as Terraform does
	renews      *cache.Entry // set if it is the daemon that asks
}

// NewRequest joins a command line and what the client said.
func NewRequest(args call.Call, client call.Client) (Request, error) {
	who, err := args.Request()
	cluster, endpointErr := args.Endpoint(client)
	request := Request{
		Who: who, ClusterID: args.ClusterID, Deadline: args.Deadline, Wait: args.Wait, Refresh: args.Refresh,
		Verify:   cluster != nil || client.Terraform || args.Wait > 0,
		Naming:   creds.Naming{LikeAuthenticator: args.Form == call.Authenticator, Forward: args.ForwardSessionName},
		CABundle: args.CABundle, SkipTLSVerify: args.NoVerifySSL, hidesStderr: client.Terraform,
	}
	if args.Verify != nil {
		request.Verify = *args.Verify
	}
	if cluster != nil {
		request.Who.Server = cluster.Server
		request.Endpoint = kubeapi.Endpoint{
			Server: cluster.Server, CA: cluster.CertificateAuthorityData, ServerName: cluster.TLSServerName,
			Insecure: cluster.InsecureSkipTLSVerify, ProxyURL: cluster.ProxyURL,
		}
	}
	request.rechecks = request.Verify && client.Terraform && cluster != nil && client.Cluster == nil
	return request, cmp.Or(err, endpointErr)
}

// CheckDeadline fails once it has passed.
func (r Request) CheckDeadline(now time.Time) error {
	if r.Deadline.IsZero() || now.Before(r.Deadline) {
		return nil
	}
	return problem.New(problem.ShellExpired, "this shell's time ran out %s ago", problem.Span(now.Sub(r.Deadline))).
		Fix("leave it with exit; for more time, start another: eks-cred shell CONTEXT --ttl 30m")
}

func (r Request) signedID() string { return cmp.Or(r.ClusterID, r.Who.Cluster.Name) }

// key covers all that can change the token, short of the files' content.
func (r Request) key(h host.Host, mode StoreMode) cache.Key {
	if r.renews != nil {
		return r.renews.Key // which covers variables that are not recorded
	}
	encoded, _ := json.Marshal(r)
	return cache.NewKey(append([]string{"token", string(encoded), string(mode), h.Home, h.RulesFile}, h.Env.Signing()...)...)
}

func (r Request) mode() creds.Mode {
	if r.Refresh {
		return creds.Mode{Reuse: creds.ReuseMFA}
	}
	return creds.Mode{Unattended: r.renews != nil}
}
