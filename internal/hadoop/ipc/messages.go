package ipc

// Call ids that stand for steps of opening a connection.
const (
	contextCall = -3
	saslCall    = -33
)

const protobufKind = 2

type rpcRequestHeader struct {
	RPCKind    int32  `pb:"1"`
	RPCOp      int32  `pb:"2"` // zero: the call's only packet
	CallID     int32  `pb:"3,zigzag"`
	ClientID   []byte `pb:"4"`
	RetryCount int32  `pb:"5,zigzag"`
}

type requestHeader struct {
	MethodName                 string `pb:"1"`
	DeclaringClassProtocolName string `pb:"2"`
	ClientProtocolVersion      int64  `pb:"3"`
}

type rpcResponseHeader struct {
	CallID             int32  `pb:"1"`
	Status             int32  `pb:"2"`
	ExceptionClassName string `pb:"4"`
	ErrorMsg           string `pb:"5"`
}

// Values of rpcResponseHeader.Status.
const (
	statusSuccess = 0
	statusFatal   = 2
)

type ipcConnectionContext struct {
	UserInfo *userInformation `pb:"2"`
	Protocol string           `pb:"3"`
}

type userInformation struct {
	EffectiveUser string `pb:"1"`
	RealUser      string `pb:"2,optional"`
}

type rpcSasl struct {
	State int32      `pb:"2"`
	Token []byte     `pb:"3,optional"`
	Auths []saslAuth `pb:"4"`
}

// Values of rpcSasl.State.
const (
	saslNegotiate = 1
	saslInitiate  = 2
	saslChallenge = 3
	saslResponse  = 4
	saslWrap      = 5
)

type saslAuth struct {
	Method    string `pb:"1"`
	Mechanism string `pb:"2"`
	Protocol  string `pb:"3"`
	ServerID  string `pb:"4"`
	Challenge []byte `pb:"5,optional"`
}

// Token is a credential that one daemon issues and another checks.
type Token struct {
	Identifier []byte `pb:"1"`
	Password   []byte `pb:"2"`
	Kind       string `pb:"3"`
	Service    string `pb:"4"`
}

type getDelegationTokenRequest struct {
	Renewer string `pb:"1"`
}

type getDelegationTokenResponse struct {
	Token *Token `pb:"1"`
}

type renewDelegationTokenRequest struct {
	Token Token `pb:"1"`
}

type renewDelegationTokenResponse struct {
	NewExpiryTime int64 `pb:"1"`
}

type yarnDelegationTokenIdentifier struct {
	Owner     string `pb:"1"`
	Renewer   string `pb:"2"`
	IssueDate int64  `pb:"4"`
	MaxDate   int64  `pb:"5"`
}

type credentials struct {
	Tokens []credentialsKV `pb:"1"`
}

type credentialsKV struct {
	Alias string `pb:"1"`
	Token Token  `pb:"2"`
}
