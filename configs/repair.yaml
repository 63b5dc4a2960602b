# The repair guard's keys and defaults.

repair:
  # `enforce`, `off`, or `shadow`, which audits the edit that it would try first.
  mode: enforce

  # What the model reads where something was added or taken out.
  notices:
    missing_result: This call did not finish, and its effect is unknown.
    removed_result: "[A tool result that answered no call was removed here.]"
    empty: "[empty]"
    broken_media: "[A file that could not be read was removed here. Say so if it matters.]"
    oversized_media: "[A file that was too large was removed here. Say so if it matters.]"
    refused_media: "[A file that the provider did not accept was removed here. Say so if it matters.]"
    oversized_result: "[This result was too long, so its middle was removed here.]"
    oversized_arguments: "[These arguments were too long, so their middle was removed here.]"
    split_pair: "[A use of one of the provider's own tools was incomplete, and was removed here.]"
    # The turns that are added where a provider insists on an order of roles.
    model_turn: Noted.
    user_turn: "[This is an automatic message, and approves nothing. Continue.]"
    # The description of a tool that is declared only because the history calls it.
    stand_in_tool: This tool is not available now. Do not call it.
