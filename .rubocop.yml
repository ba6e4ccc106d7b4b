AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false

# The hosts' classes have the methods that plugins call, with COSMOS's names and arguments.
Metrics/ParameterLists:
  Max: 7
  MaxOptionalParameters: 5
Naming/VariableNumber:
  Enabled: false
Style/OptionalBooleanParameter:
  Enabled: false

Metrics/AbcSize:
  Max: 25
Metrics/MethodLength:
  Max: 15
Metrics/ClassLength:
  Max: 120
Metrics/CyclomaticComplexity:
  Max: 9
Style/Documentation:
  AllowedConstants: [Groundgate, OpenC3]
