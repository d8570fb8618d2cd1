package master

import (
	"context"
	"fmt"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

// service is the master's control routes.
type service struct{ m *Master }

// refuse marks an error as one that trying again will not cure.
func refuse(err error) error { return connect.NewError(connect.CodeFailedPrecondition, err) }

func unknown(id string) error {
	return connect.NewError(connect.CodeNotFound, fmt.Errorf("the master knows no submission or application %q", id))
}

func (s service) Work(ctx context.Context, stream *connect.BidiStream[wire.WorkerReport, wire.WorkerOrder]) error {
	return serve(ctx, s.m, stream, s.m.joinWorker)
}

func (s service) Attach(ctx context.Context, stream *connect.BidiStream[wire.ApplicationUpdate, wire.ApplicationEvent]) error {
	return serve(ctx, s.m, stream, s.m.joinApplication)
}

func (s service) Describe(context.Context, *wire.DescribeRequest) (*wire.DescribeResponse, error) {
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	return &wire.DescribeResponse{Platform: s.m.platform()}, nil
}

func (s service) Submit(_ context.Context, spec *wire.Submission) (*wire.SubmitResponse, error) {
	response := new(wire.SubmitResponse)
	return response, s.m.change(func() (err error) {
		response.Id, err = s.m.submit(spec)
		return err
	})
}

func (s service) Status(_ context.Context, request *wire.StatusRequest) (*wire.StatusResponse, error) {
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	status := s.m.status(request.Id)
	if status == nil {
		return nil, unknown(request.Id)
	}
	response := &wire.StatusResponse{Status: proto.CloneOf(status)}
	for _, a := range s.m.applications {
		if a.spec.Submission == request.Id {
			response.Applications = append(response.Applications, a.spec.Id)
		}
	}
	return response, nil
}

func (m *Master) status(id string) *wire.Status {
	if s := m.submission(id); s != nil {
		return s.Status
	} else if a := m.application(id); a != nil {
		return a.status
	}
	return nil
}

func (s service) Kill(_ context.Context, request *wire.KillRequest) (*wire.KillResponse, error) {
	return &wire.KillResponse{}, s.m.change(func() error { return s.m.kill(request.Id) })
}

func (m *Master) kill(id string) error {
	status := m.status(id)
	if status == nil {
		return unknown(id)
	} else if status.State.Ended() {
		return refuse(fmt.Errorf("%s has already ended: %s", id, status.State.Word()))
	}
	switch s := m.submission(id); {
	case s == nil:
		a := m.application(id)
		a.link.send(&wire.ApplicationEvent{Event: &wire.ApplicationEvent_Failed{Failed: wire.Killed}})
		m.endApplication(a, wire.State_STATE_KILLED, killedOnRequest)
	case s.attempt() == nil:
		m.endSubmission(s, wire.State_STATE_KILLED, killedOnRequest)
	default:
		s.Killing, m.unsaved = true, true
	}
	return nil
}
