package main

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/eks-cred/eks-cred/internal/call"
	"github.com/eks-cred/eks-cred/internal/host"
	"github.com/eks-cred/eks-cred/internal/login"
	"github.com/eks-cred/eks-cred/internal/problem"
	"github.com/eks-cred/eks-cred/internal/token"
)

// exitCodeErrors is the value of EKS_CRED_ERRORS that makes a failure under Terraform like any other.
const exitCodeErrors = "exit-code"

// tokenCommand and eksCommand give help and completion; serveToken does the work.
func (a *app) tokenCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "token CLUSTER",
		Short: "Print a token for a cluster, as a client's exec plugin",
		Long: `Print an ExecCredential for a cluster, given by its ARN or its name.

From an ARN, eks-cred takes the region and finds the identity. For a name, it
signs as the AWS CLI would. It also takes aws-iam-authenticator's arguments,
as in: token -i NAME -r ROLE.`,
		Example: "  eks-cred token arn:aws:eks:eu-west-1:222222222222:cluster/prod",
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.ValidArgsFunction = a.completeClusters
	call.BindAll(command.Flags())
	return command
}

func (a *app) eksCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "eks get-token --cluster-name CLUSTER",
		Short: "Print a token, with the AWS CLI's arguments",
		Long: `Print a token, with the arguments of "aws eks get-token", so that changing the
command in an exec block is enough. CLUSTER may be an ARN.

It takes --cluster-name, --cluster-id, --role-arn, --region, --profile and the
CLI's other global flags, and --server with --certificate-authority-data.`,
		Example: "  eks-cred --region eu-west-1 eks get-token --cluster-name prod",
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
}

// serveToken answers the calls that package hit could not.
func (a *app) serveToken(ctx context.Context, arguments []string) (status int) {
	client := call.ReadClient(a.host.Env.Get)
	args, err := call.Parse(arguments, a.host.Env.Get)
	switch {
	case err == nil && args.Version:
		return a.runCommand(ctx, []string{"version"})
	case err == nil && args.Help && args.Form == call.AWSCLI:
		return a.runCommand(ctx, []string{"help", "eks"})
	case err == nil && args.Help:
		return a.runCommand(ctx, []string{"help", "token"})
	}
	a.host.Debug = a.host.Debug || args.Debug
	// One field of the reply goes to a script, which needs a failure to be one.
	if args.Query != "" {
		client.Terraform = false
	}
	if client.FromClient && !a.host.Debug && host.IsFullScreen(os.Stderr) {
		a.host.Stderr = io.Discard // a failure is saved for explain
	}
	var terminal *host.Terminal
	if client.Interactive {
		terminal = host.OpenTerminal()
	} else if !client.FromClient {
		terminal = a.terminal()
	}
	if terminal == nil && a.host.SaysOnTerminal() {
		a.host.Screen = host.NewTerminal(nil, os.Stderr)
	}
	pipeline, setupErr := token.New(a.host, args.Store, terminal)
	if client.FromClient {
		pipeline.Person.Reach = login.ByBrowser
	}
	if mode := a.host.Env.Get("EKS_CRED_ERRORS"); mode != "" && mode != exitCodeErrors {
		err = problem.New(problem.Usage, "EKS_CRED_ERRORS is %.20q", mode).Fix("unset it, or set it to %s", exitCodeErrors)
	}
	if err = cmp.Or(setupErr, err); err == nil {
		err = problem.Recover(func() error { return a.printToken(ctx, pipeline, arguments, args, client) })
	}
	if err != nil {
		return a.failToken(pipeline.Store, args, client, err)
	}
	return 0
}

func (a *app) printToken(ctx context.Context, pipeline token.Pipeline, arguments []string, args call.Call, client call.Client) error {
	request, err := token.NewRequest(args, client)
	if err != nil {
		return err
	}
	if client.FromClient {
		request.ClientPID = os.Getppid()
	}
	signed, err := pipeline.Token(ctx, request)
	if err != nil {
		return err
	}
	reply := args.Reply(client)
	pipeline.Store.AddShortcut(arguments, request, reply)
	_, err = io.WriteString(a.stdout, reply.With(signed.Value, signed.Expires))
	return err
}

// failToken puts the explanation where the user is looking.
func (a *app) failToken(store token.Store, args call.Call, client call.Client, err error) (status int) {
	failure := problem.From(err)
	if client.Terraform {
		failure = token.ForTerraform(failure, args)
	}
	failure = a.host.BlameSudo(failure)
	if client.FromClient && !client.Interactive && host.IsMintty(os.Stderr) {
		failure = host.BlameMintty(failure)
	}
	store.SaveFailure(failure)
	text := a.host.Typed(failure.Text())
	if client.FromClient && store.AlreadyTold(failure, os.Getppid()) {
		text = failure.Headline() + "\n"
	}
	_, _ = io.WriteString(a.host.Stderr, text)
	if client.Terraform && a.host.Env.Get("EKS_CRED_ERRORS") != exitCodeErrors && call.WriteFailure(a.stdout, a.host.Typed(failure.Text())) == nil {
		return 0
	}
	return failure.Code.Status()
}
