/** `code` is the gateway's, such as `NOT_PAUSED`, or `CONNECTION_ERROR` when nothing answered and `status` is 0. */
export class PilothouseBrowserError extends Error {
  override readonly name: string = "PilothouseBrowserError";
  readonly code: string;
  readonly status: number;

  constructor(message: string, code: string, status = 0) {
    super(message);
    this.code = code;
    this.status = status;
  }
}
