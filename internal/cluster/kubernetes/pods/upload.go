//go:build !nocloud || kubernetes

package pods

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"

	"github.com/hibana-go/hibana/internal/cluster/kubernetes/launcher"
)

// uploadTries is how often a command in the pod may fail before that counts as more than a broken connection.
const uploadTries = 3

// upload sends a driver its files once its pod runs, through the API server, as "kubectl cp" does.
func (s submitter) upload(ctx context.Context, pod *corev1.Pod, bundle *launcher.Bundle) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	t := s.track(ctx, pod)
	if err := t.awaitStart(ctx, driverRole); err != nil {
		return err
	}
	var refusal error // a failure that is not the API server's
	tries := 0
	err := s.retry(ctx, "send the program to the pod "+pod.Name, func() error {
		pod, gone, _ := t.state()
		if gone || hasEnded(pod) {
			// A short job may have got its program, and ended before the answer came. Its log then tells.
			if end := driverRole.endingOf(pod, gone); end.cause != "" || tries == 0 {
				refusal = fmt.Errorf("the driver's pod ended before it had the program: %s", end)
			}
			return nil
		}
		tries++
		complaint, err := s.sendBundle(ctx, pod, bundle)
		if err != nil && complaint != "" && tries >= uploadTries {
			refusal = fmt.Errorf("the driver's pod cannot store the program: %s", complaint)
			return nil
		}
		return err
	})
	return errors.Join(err, refusal)
}

// sendBundle runs "hibana kubernetes receive" in the pod, and returns what that printed.
func (s submitter) sendBundle(ctx context.Context, pod *corev1.Pod, bundle *launcher.Bundle) (complaint string, _ error) {
	main := mainContainer(pod)
	url := s.request(http.MethodPost, "pods").Name(pod.Name).SubResource("exec").
		Param("container", main.Name).Param("stdin", "true").Param("stderr", "true").
		Param("command", main.Command[0]).Param("command", "kubernetes").Param("command", "receive").URL()
	websocket, err := remotecommand.NewWebSocketExecutor(s.config, http.MethodGet, url.String())
	if err != nil {
		return "", err
	}
	spdy, err := remotecommand.NewSPDYExecutor(s.config, http.MethodPost, url) // for servers before 1.30
	if err != nil {
		return "", err
	}
	command, err := remotecommand.NewFallbackExecutor(websocket, spdy, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	if err != nil {
		return "", err
	}
	packed, packer := io.Pipe()
	defer packed.Close()
	go func() { packer.CloseWithError(bundle.Pack(packer)) }()

	// A connection that breaks can look like success, so only the command's own word counts.
	var printed bytes.Buffer
	if err := command.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: packed, Stderr: &printed}); err != nil {
		if _, exited := errors.AsType[exec.CodeExitError](err); exited {
			return strings.TrimSpace(printed.String()), err
		}
		return "", err
	}
	if !strings.Contains(printed.String(), launcher.Receipt) {
		return "", errors.New("the connection ended early")
	}
	return "", nil
}
