import { Component, type ReactNode } from "react";
import { t } from "./i18n";
import { Failure } from "./ui";

/** Keeps a fault in one part from blanking the page, and with it any unsaved work. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(cause: Error) {
    return { error: new Error(t("This part could not be shown: {cause}", { cause: cause.message })) };
  }

  render() {
    const { error } = this.state;
    return error ? (
      <Failure error={error} onRetry={() => this.setState({ error: undefined })} />
    ) : (
      this.props.children
    );
  }
}
